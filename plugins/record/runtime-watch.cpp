// SPDX-License-Identifier: MIT
#include "plugins/record/runtime-watch.h"

#include "plugins/record/runtime-flags.h"

namespace perfplug::record {

void RuntimeWatch::on_frame(const perfplug_frame& frame, int32_t pid) {
    if (!frame.module || frame.module->kind != PERFPLUG_MODULE_USER) return;
    Module& module = modules_[frame.module->id];
    if (!std::exchange(module.is_known, true)) {
        const perfplug_binary* binary = host_.binary(*frame.module);
        if (const Runtime* runtime =
                binary ? runtime_that_flags_name(ElfView(binary->elf)) : nullptr) {
            module.processes = &processes_[runtime->name];
            module.processes->runtime = runtime;
        }
    }
    if (module.processes && std::exchange(module.latest_pid, pid) != pid)
        module.processes->pids.insert(pid);
}

} // namespace perfplug::record
