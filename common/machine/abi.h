// SPDX-License-Identifier: MIT
// The facts of an architecture's ABI, and of how its kernel walks. Reading them takes no decoder.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/elf/relocate.h"
#include "common/machine/frame-shape.h"

namespace perfplug {

// perf's names for a sample's registers: perhaps a numbered run, then others.
struct SampledNames {
    std::string_view prefix{};
    unsigned numbered = 0;
    std::span<const std::string_view> others{};
};

// DWARF's numbers for the registers that unwinding needs.
struct Registers {
    unsigned stack_pointer = 0, frame_pointer = 0, return_address = 0;
    std::span<const uint8_t> preserved{}; // the others that a call keeps; only with stack_effects
    bool has_link_register = true;
    unsigned cfa_bias = 0; // how far the CFA is above the caller's stack pointer
    // Where a sample has them: enum perf_event_*_regs, in the kernel's asm/perf_regs.h.
    unsigned sampled_pc = 0;
    int (*sampled)(unsigned dwarf_number) = nullptr; // -1 for one that is never sampled
    std::string (*name)(unsigned dwarf_number) = nullptr;
    SampledNames sampled_names{};
    bool perf_adds_link = false; // to the chains of samples that have the link register
};

// A second kind of signal frame, which shows by a pointer into itself. All in bytes from the stack
// pointer at the trampoline.
struct OtherSignalFrame {
    unsigned registers = 0, pointer_at = 0, points_to = 0;
};

// Code in the vDSO through which libraries make their system calls. Recordings often lack its file.
struct SystemCallGate {
    std::string_view call;                // the instruction that enters it
    std::span<const FrameShape> shapes{}; // all that its frame goes through, the likeliest first
};

// How code starts a task, in the bytes of its instructions.
struct CloneCall {
    std::string_view instruction; // of any system call
    // Each of the ways to put the call's number in its register, and to pass it no stack.
    std::span<const std::string_view> loads_clone{}, loads_clone3{}, clears_stack{};
    unsigned result = 0; // DWARF's number of the register
};

// For unwinding where CFI is lacking.
struct FrameLayout {
    // In words from the frame pointer. Not every ABI puts the record at the frame's end.
    int saved_frame_pointer = 0, saved_return_address = 0;
    std::optional<int> frame_end = std::nullopt;
    // The stack's top holds the caller's stack pointer, and words count from that.
    bool is_back_chain = false;
    bool is_required = false; // by the ABI, of every function that has a frame
    // How many entries the kernel's chain has before the return address of the first record.
    unsigned entries_before_records = 1;
    // In bytes from the stack pointer at a signal trampoline; 0 if only CFI can tell.
    unsigned signal_registers = 0;
    std::optional<OtherSignalFrame> other_signal_frame = std::nullopt;
    // Each word there, as a sample numbers it. Empty if they are in a sample's order.
    std::span<const int> signal_order{};
    // The instructions of the signal trampolines that libraries bring without CFI.
    std::span<const std::string_view> signal_trampolines{};
    SystemCallGate gate{};
    CloneCall clone{};
};

struct Abi {
    std::string_view name;
    unsigned word_size = 8;
    std::string_view frame_pointer_flags; // for the compiler; empty if the ABI always has frames
    Registers registers;
    FrameLayout frame_layout;
    uint64_t code_address_mask = UINT64_MAX; // drops what else a return address may hold
    // Where that depends on the kernel: how many bits an address may have, most first.
    std::span<const unsigned> address_widths{};
    uint32_t ifunc_relocation = 0;   // R_*_IRELATIVE
    unsigned local_entry_offset = 0; // how far into a function its own file may call it
    // A function's symbol, or a pointer to it, may lead to a word here that holds its address.
    std::string_view descriptor_section{};
    // Optional: how to link an object file's branches, tables and CFI, for `check` and `explain`.
    RelocationKinds relocations{};

    // The CFA's distance from the stack pointer on entry to a function.
    int64_t cfa_on_entry() const {
        return registers.cfa_bias + (registers.has_link_register ? 0 : word_size);
    }

    // Where the code is that a function's symbol, or a pointer to it, stands for.
    uint64_t entry_point(const ElfView& elf, uint64_t function_pointer) const {
        const Section* descriptors =
            descriptor_section.empty() ? nullptr : elf.section(descriptor_section);
        if (!descriptors || !descriptors->contains(function_pointer)) return function_pointer;
        return elf.word_at(function_pointer).value_or(0);
    }
};

} // namespace perfplug
