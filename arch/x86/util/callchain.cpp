// SPDX-License-Identifier: MIT
// The kernel writes the sampled address, then follows %rbp. Its own part is walked in the same
// way, unless it has ORC.
#include "arch/x86/util/hooks.h"
#include "common/repair/frame-records.h"

namespace perfplug::x86 {
namespace {

// From 6.12 on, the kernel adds the return address when a uprobe is hit at `push %rbp` or
// `endbr64`.
Certainty has_probes_caller(const Subchain& subchain) {
    constexpr KernelVersion first_to_add{6, 12};
    const Site leaf = subchain[0].site;
    if (!subchain.is_probe_hit || !leaf.code) return Certainty::no;
    const std::string_view code = text_of(leaf.code->elf().bytes_at(leaf.address));
    if (!code.starts_with('\x55') && !code.starts_with("\xf3\x0f\x1e\xfa")) return Certainty::no;
    if (!subchain.kernel_version) return Certainty::maybe;
    return *subchain.kernel_version >= first_to_add ? Certainty::yes : Certainty::no;
}

// push %rbp; mov %rsp, %rbp, perhaps after endbr64, or the same in 32 bits.
bool starts_with_prologue(const BinaryIndex& code, uint64_t address) {
    const Function* function = code.functions().at(address);
    if (!function) return false;
    std::string_view start = text_of(code.elf().bytes_at(function->start)).substr(0, 8);
    if (start.size() == 8 && start.starts_with("\xf3\x0f\x1e")) start.remove_prefix(4);
    return start.starts_with("\x55\x48\x89\xe5") || start.starts_with("\x55\x89\xe5");
}

} // namespace

FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address) {
    using Kind = RegisterRule::Kind;
    const Registers& registers = code.arch().abi.registers;
    const int64_t record_size = int64_t{2} * code.arch().abi.word_size;
    if (row.return_address.kind == Kind::undefined) return {FrameState::outermost};
    const RegisterRule saved = row.frame_pointer;
    const CfaRule cfa = row.cfa;
    if (cfa.is(registers.frame_pointer, record_size) && saved.kind == Kind::at_offset &&
        saved.operand == -record_size)
        return {FrameState::framed, true};

    // gcc doesn't say when an epilogue has popped %rbp, but its slot is below the stack then.
    if (saved.kind == Kind::at_offset && cfa.base == registers.stack_pointer &&
        cfa.offset < -int64_t{saved.operand})
        return {FrameState::frameless, true};
    const uint8_t holds = code.frame_pointer_at(address);
    // A function that realigns its stack builds a record from a copy of its return address.
    if (saved.kind == Kind::at_expression && holds != callers_frame)
        return {FrameState::framed, true};
    const FrameState state =
        frame_state(saved.kind != Kind::same && saved.kind != Kind::undefined, holds);
    // CFI that counts from the stack pointer need not mention a frame that the code links in.
    const bool may_be_framed =
        state == FrameState::unknown ||
        (state != FrameState::frameless && holds && starts_with_prologue(code, address));
    if (may_be_framed && code.traced_shape_at(address).state == FrameState::framed)
        return {FrameState::framed, true};
    return {state, true};
}

void repair_user_chain(Subchain& subchain) {
    repair_frame_records(subchain, {.has_leafs_caller = has_probes_caller(subchain)});
}

void repair_kernel_chain(Subchain& subchain) {
    const BinaryIndex* kernel = subchain[0].site.code;
    if (kernel && !kernel->elf().section(".orc_unwind")) repair_leaf_record(subchain);
}

} // namespace perfplug::x86
