// SPDX-License-Identifier: MIT
#include "plugins/record/workload.h"

namespace perfplug::record {

Workload::Workload(const std::vector<std::string>& words,
                   const std::vector<std::string>& environment, bool yields_stdout)
    : process_(words, environment, [&] {
          close(gate_.writer.get());
          if (yields_stdout) dup2(STDERR_FILENO, STDOUT_FILENO);
          if (char go = 0; read(gate_.reader.get(), &go, 1) != 1) _exit(EXIT_FAILURE);
      }) {}

void Workload::release() {
    if (write(gate_.writer.get(), "!", 1) == 1) process_.let_go();
}

} // namespace perfplug::record
