// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/file.h"
#include "common/base/workers.h"
#include "common/symbols/binary-cache.h"
#include "common/symbols/kallsyms.h"

namespace perfplug {

// What a recording says of its kernel.
struct KernelIdentity {
    std::string build_id, release, kcore_folder; // each may be empty
    uint16_t machine = 0;
    // Where one symbol, such as _text, was at the time: KASLR moves the kernel on every boot.
    std::string anchor_name;
    uint64_t anchor_address = 0;
    uint64_t map_end = 0;
};

// By build id, or without one by release and architecture.
bool is_running_kernel(const KernelIdentity& kernel);

// /lib/modules/.../snd-pcm.ko.xz is [snd_pcm] in kallsyms.
std::string kallsyms_tag(std::string_view module);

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

    // The running kernel takes a tenth of a second to list its symbols. If they look like being
    // wanted, this has another thread read them meanwhile, and says so. Between steps,
    // that thread is free for other posted tasks.
    bool read_ahead(Workers& workers, bool in_steps);

    // Addresses, given and returned, are those of the recording. A --kallsyms or --vmlinux that
    // can't be read throws an Error.
    std::optional<Symbol> find(uint64_t address);
    std::optional<Symbol> find(uint64_t address, const KernelModuleIdentity& module);
    // Where no record says which module is there: by --kallsyms alone, with the module's tag.
    std::optional<std::pair<std::string_view, Symbol>> find_in_modules(uint64_t address);

    // Null if there is none, or none with the recorded build id.
    Binary* vmlinux();
    uint64_t vmlinux_address(uint64_t address);

private:
    class Reading;

    Binary* find_vmlinux();
    const Kallsyms& kallsyms();
    Kallsyms find_kallsyms();
    std::optional<Kallsyms> running_kallsyms_by_layout() const;
    Kallsyms read_kallsyms(const std::string& path, const FileDescriptor& file);
    bool uses_running_kallsyms() const;
    uint64_t shift_from(std::optional<uint64_t> anchor_address) const;

    KernelIdentity kernel_;
    const SearchOptions& options_;
    BinaryCache& binaries_;
    std::optional<Binary*> vmlinux_;
    uint64_t vmlinux_shift_ = 0;
    std::optional<Kallsyms> kallsyms_;
    std::shared_ptr<Reading> reading_; // of the running kernel's
};

} // namespace perfplug
