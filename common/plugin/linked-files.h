// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include "common/base/text.h"

namespace perfplug {

// One of the thousands that `perf inject --jit` makes, each of one function.
inline bool is_jitted_file(std::string_view path) {
    return base_name(path).starts_with("jitted-") && path.ends_with(".so");
}

inline bool is_generated_code(const perfplug_module& module) {
    return module.kind == PERFPLUG_MODULE_JIT || is_jitted_file(module.name);
}

// The kernel's page of trampolines in a process with a uprobe.
constexpr std::string_view return_probe_module = "[uprobes]";

// A program or library: only those can define what another one imports.
inline bool is_linked_file(const perfplug_module* module) {
    return module && module->kind == PERFPLUG_MODULE_USER && module->name[0] == '/' &&
           !is_jitted_file(module->name);
}

} // namespace perfplug
