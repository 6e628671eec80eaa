// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/symbols/binary.h"

namespace perfplug {

struct SearchOptions {
    std::string symfs, kallsyms, vmlinux; // empty if not given
    std::function<void(const std::string&)> warn;
    // common/ can't include arch/. Null for a machine that we don't know.
    const Arch* (*arch_for)(uint16_t machine) = nullptr;
};

// Finds and opens each binary once.
class BinaryCache {
public:
    explicit BinaryCache(SearchOptions options);

    // The user-space file or vDSO that a recording calls `name`. `build_id` is empty if none was
    // recorded. Null, after one warning, if there is no such file or it has another build id.
    Binary* find(std::string_view name, std::string_view build_id, uint16_t machine);
    // A file that the user named. Throws an Error.
    Binary& open(const std::string& path);
    Binary& at(uint32_t id);

    // A process's JIT symbols by run-time address; `name` is like /tmp/perf-PID.map. Empty if
    // there are none.
    const SymbolTable& jit_symbols(const std::string& name);
};

} // namespace perfplug
