// SPDX-License-Identifier: MIT
// Which program lay at an address, and when. Addresses are reused, so a frame is matched by the
// time at which its code was registered too.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "common/bpf-utils/stored-programs.h"
#include "common/plugin/host.h"

namespace perfplug::bpf {

// A function or trampoline, as a KSYMBOL record registered it.
struct JitedRange {
    std::string name;
    uint64_t address = 0;
    uint32_t size = 0;
    uint32_t program_id = 0; // 0 if no BPF_EVENT record claimed it
};

// "bpf_prog_TAG" and "function" of bpf_prog_TAG_function; nothing for other names.
struct NameParts {
    std::string_view prefix, function;
};
std::optional<NameParts> split_name(std::string_view name);

// An address within the instruction that a frame stands for: for a caller, within the call.
inline uint64_t instruction_address(const perfplug_frame& frame) {
    return frame.address - (frame.role == PERFPLUG_RETURN_ADDRESS ? 1 : 0);
}

class Catalog {
public:
    // By the time of registration and the address.
    using JitedRanges = std::map<std::pair<uint64_t, uint64_t>, JitedRange>;

    Catalog(Host host, const perfplug_recording& recording);

    // False if it is plain from the header that no frame can get a line.
    bool may_know_programs() const;
    bool asks_kernel() const { return asks_kernel_; }

    void observe(const perfplug_record& record);

    const JitedRanges& codes() const { return codes_; }
    // Null unless the frame is in BPF code.
    const JitedRange* code_at(const perfplug_frame& frame) const;
    // Both give null if neither the recording nor its kernel describes the code.
    const Program* program_of(const JitedRange& code);
    const Subprogram* function_of(const JitedRange& code);
    // Those of the header, and those that the kernel has been asked for.
    const std::map<uint32_t, Program>& programs();

private:
    using Tag = std::array<uint8_t, BPF_TAG_SIZE>;

    void observe_symbol(const perfplug_record& record);
    void observe_event(const perfplug_record& record);
    void ask_kernel(const JitedRange& code);
    const char* why_undescribed() const;

    Host host_;
    std::string path_;
    std::endian order_;
    bool header_is_complete_, asks_kernel_;
    JitedRanges codes_;
    std::map<int32_t, std::vector<JitedRange*>> unclaimed_; // by the thread that is loading them
    std::map<uint32_t, Tag> unasked_;        // programs that the kernel may be asked for
    std::optional<StoredPrograms> programs_; // read when first needed
    bool was_refused_ = false;
};

} // namespace perfplug::bpf
