// SPDX-License-Identifier: MIT
#include "host/process/modules.h"

#include <algorithm>

namespace perfplug {

void Module::note_user(int32_t pid) {
    constexpr size_t most_pids = 8;
    if (kind != PERFPLUG_MODULE_USER || binary || std::ranges::count(pids, pid)) return;
    // The first stays: it may be a server, whose children come and go.
    if (pids.size() == most_pids) pids.erase(pids.begin() + 1);
    pids.push_back(pid);
}

Module& Modules::add(perfplug_module_kind kind, std::string_view path, std::string_view build_id) {
    Module& module = modules_.emplace_back();
    module.size = sizeof(perfplug_module);
    module.id = modules_.size() - 1;
    module.kind = kind;
    module.path = path;
    set_name(module, module.path);
    module.recorded_path = module.name;
    set_build_id(module, std::string(build_id));
    return module;
}

Module& Modules::file(perfplug_module_kind kind, std::string_view path, std::string_view build_id,
                      FileStamp stamp) {
    Module*& module = files_[FileKey(kind, path, build_id, stamp.inode)];
    // perf gives no generation for what was mapped before it started.
    if (!module || (stamp.generation && module->stamp.generation &&
                    stamp.generation != module->stamp.generation)) {
        module = &add(kind, path, build_id);
        module->stamp = stamp;
    }
    return *module;
}

Module& Modules::jit_code(std::string_view path, const std::vector<int32_t>& lineage) {
    Module*& module = jit_code_[std::pair(std::string(path), lineage)];
    if (!module) {
        module = &add(PERFPLUG_MODULE_JIT, path, "");
        module->pids = lineage;
    }
    return *module;
}

void Modules::start_recording() {
    files_.clear();
    jit_code_.clear();
}

} // namespace perfplug
