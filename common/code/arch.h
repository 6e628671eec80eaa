// SPDX-License-Identifier: MIT
// The one table of hooks that each folder of arch/ fills in. docs/arch.md walks through it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/code/frame-shape.h"
#include "common/code/instruction.h"
#include "common/elf/elf-file.h"
#include "common/elf/relocate.h"

namespace perfplug {

class CfiRow;
class Code;
class Part;

// DWARF's numbers for the registers that unwinding needs.
struct Registers {
    unsigned stack_pointer = 0, frame_pointer = 0, return_address = 0;
    bool has_link_register = true;
    // Where a sample has them: enum perf_event_*_regs, in the kernel's asm/perf_regs.h.
    unsigned sampled_pc = 0;
    int (*sampled)(unsigned dwarf_number) = nullptr; // -1 for one that is never sampled
    std::string (*name)(unsigned dwarf_number) = nullptr;
};

// For unwinding where CFI is lacking.
struct FrameLayout {
    // In words from the frame pointer. Not every ABI puts the record at the frame's end.
    int saved_frame_pointer = 0, saved_return_address = 0;
    std::optional<int> frame_end = std::nullopt;
    // powerpc: the stack's top holds the caller's stack pointer, and words count from that.
    bool is_back_chain = false;
    // In bytes from the stack pointer at a signal trampoline; 0 if that always has CFI.
    unsigned signal_registers = 0;
    // Each word there, as a sample numbers it. Empty if they are in a sample's order.
    std::span<const int> signal_order{};
    // The instructions of the signal trampolines that libraries bring without CFI.
    std::span<const std::string_view> signal_trampolines{};
};

struct Arch {
    std::string_view name;
    std::string_view frame_pointer_flags; // for the compiler; empty if the ABI always has frames
    Registers registers;
    FrameLayout frame_layout;
    uint64_t code_address_mask = UINT64_MAX; // drops what else a return address may hold
    uint32_t ifunc_relocation = 0;           // R_*_IRELATIVE
    unsigned local_entry_offset = 0;         // how far into a function its own file may call it

    // Reading code.
    void (*decode)(const Text& text, std::vector<Instruction>& instructions) = nullptr;
    // Whether the bytes before `address` read as a call.
    bool (*follows_call)(const ElfView& elf, uint64_t address) = nullptr;
    // Optional: the text of the first instruction of `code`, and its length, which is never 0.
    std::string (*disassemble)(Bytes code, uint64_t address, size_t& length) = nullptr;
    // Optional: what one instruction that goes on does to registers and the stack. With it, code
    // without CFI can be judged and unwound.
    void (*stack_effects)(Bytes code, std::vector<StackEffect>& effects) = nullptr;
    // All stubs of a linked file, by address.
    std::vector<Stub> (*find_stubs)(const ElfView& elf) = nullptr;
    // Optional, where decode() is too slow for a whole file. It may report too much.
    void (*scan_references)(const Text& text, bool is_position_independent,
                            const std::function<void(const Reference&)>& report) = nullptr;

    // Repairing chains.
    FrameRule (*frame_rule)(Code& code, const CfiRow& row, uint64_t address) = nullptr;
    void (*repair_user_part)(Part& part) = nullptr;
    void (*repair_kernel_part)(Part& part) = nullptr; // optional
    // For `perfplug explain`: what repair does to a sample under this rule.
    std::string_view (*describe)(FrameRule rule) = nullptr;

    // Optional: how to link an object file's branches, tables and CFI, for `check` and `explain`.
    RelocationKinds relocations{};
};

// What powerpc64 code keeps in r2, or 0.
uint64_t toc_of(const ElfView& elf);
// The code of a section.
Text code_of(const ElfView& elf, const Section& section);

} // namespace perfplug
