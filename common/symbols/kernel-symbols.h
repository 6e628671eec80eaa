// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/symbols/binary-cache.h"

namespace perfplug {

// What a recording says of its kernel.
struct KernelIdentity {
    std::string build_id, release, kcore_folder; // each may be empty
    uint16_t machine = 0;
    // Where one symbol, such as _text, was at the time: KASLR moves the kernel on every boot.
    std::string anchor_name;
    uint64_t anchor_address = 0;
};

struct KernelModuleIdentity {
    std::string_view name; // the path of its .ko, or "[name]"
    std::string_view build_id;
    uint64_t start = 0;
};

// Names for one recording's kernel addresses, from --vmlinux, --kallsyms, the recording's folder,
// the build-id cache or the running kernel. Reads nothing until it is asked for a name.
class KernelSymbols {
public:
    // `options` and `binaries` must outlive this.
    KernelSymbols(KernelIdentity kernel, const SearchOptions& options, BinaryCache& binaries);

    // Addresses, given and returned, are those of the recording.
    std::optional<Symbol> find(uint64_t address);
    std::optional<Symbol> find(uint64_t address, const KernelModuleIdentity& module);

    // Null if there is none, or none with the recorded build id.
    Binary* vmlinux();
    uint64_t vmlinux_address(uint64_t address);
};

} // namespace perfplug
