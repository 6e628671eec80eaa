// SPDX-License-Identifier: MIT
#include "plugins/record/child-process.h"

#include <sys/resource.h>
#include <sys/socket.h>

namespace perfplug::record {

uint64_t raise_limit(int resource) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0) return 0;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
    return limit.rlim_max;
}

// The gate is closed by a successful exec, and is sent a byte after one that failed.
Workload::Workload(const std::vector<std::string>& words,
                   const std::vector<std::string>& environment, bool yields_stdout)
    : process_(
          words, environment,
          [&] {
              close(gate_.writer.get());
              if (yields_stdout) dup2(STDERR_FILENO, STDOUT_FILENO);
              if (char go = 0; read(gate_.reader.get(), &go, 1) != 1) _exit(EXIT_FAILURE);
          },
          [&] { send(gate_.reader.get(), "!", 1, MSG_NOSIGNAL); }) {
    gate_.reader = FileDescriptor();
}

bool Workload::release() {
    char failed = 0;
    if (send(gate_.writer.get(), "!", 1, MSG_NOSIGNAL) != 1) return false;
    process_.let_go();
    return read(gate_.writer.get(), &failed, 1) == 0;
}

} // namespace perfplug::record
