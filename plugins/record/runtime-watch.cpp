// SPDX-License-Identifier: MIT
#include "plugins/record/runtime-watch.h"

#include "plugins/record/runtime-flags.h"

namespace perfplug::record {

// A stack in generated code may have no frame of the runtime that made it.
void RuntimeWatch::on_frame(const perfplug_frame& frame, const perfplug_sample& sample) {
    if (!frame.module) return;
    const int32_t pid = sample.thread->pid;
    note(*frame.module, pid);
    if (frame.module->kind == PERFPLUG_MODULE_JIT && with_jit_code_.insert(pid).second)
        for (const perfplug_mapping* mapping : host_.mappings(sample.space))
            note(*mapping->module, pid);
}

void RuntimeWatch::note(const perfplug_module& file, int32_t pid) {
    if (file.kind != PERFPLUG_MODULE_USER) return;
    Module& module = modules_[file.id];
    if (!std::exchange(module.is_known, true)) {
        const perfplug_binary* binary = host_.binary(file);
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
