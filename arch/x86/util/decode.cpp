// SPDX-License-Identifier: MIT
// Reduces instructions to what all architectures have in common.
#include "arch/x86/util/form-decoder.h"
#include "arch/x86/util/mode.h"

namespace perfplug::x86 {
namespace {

// lea 0(%esi), %esi, and the like with %edi.
bool pads_32_bit_code(const DecodedInstruction& decoded) {
    constexpr uint8_t esi = 6;
    return decoded.op == Op::lea && decoded.first.reg >= esi &&
           decoded.second.reg == decoded.first.reg &&
           decoded.second.index == encoded::no_register && decoded.displacement() == 0;
}

// Only CFI tells a frame from %rbp pointing at a buffer on the stack, so there is no set_up.
FramePointer effect_on_rbp(const DecodedInstruction& decoded) {
    if (!(decoded.writes >> encoded::rbp & 1) || decoded.op == Op::enter) return FramePointer::kept;
    return decoded.op == Op::pop || decoded.op == Op::leave ? FramePointer::restored
                                                            : FramePointer::overwritten;
}

// The address of the memory operand of a call, a jump or `lea`, where the instruction tells it.
// 32-bit code keeps the address of its GOT in %ebx, or for `lea` in any register.
std::optional<uint64_t> fixed_address(Mode mode, const DecodedInstruction& decoded, uint64_t got) {
    constexpr uint8_t ebx = 3;
    const Operand& memory = decoded.op == Op::lea ? decoded.second : decoded.first;
    if (memory.type != Operand::Type::memory || memory.index != encoded::no_register ||
        decoded.displacement_size != sizeof(int32_t))
        return std::nullopt;
    const uint64_t offset = decoded.displacement();
    if (memory.reg == encoded::rip) return decoded.end() + offset;
    if (mode == Mode::bits64 || memory.reg == encoded::opaque_register ||
        memory.reg == encoded::rsp)
        return std::nullopt;
    if (memory.reg == encoded::no_register) return uint32_t(offset);
    // No table of pointers but the GOT is read backwards.
    const bool is_in_got = decoded.op == Op::lea || memory.reg == ebx || int64_t(offset) < 0;
    return is_in_got ? std::optional<uint64_t>(uint32_t(got + offset)) : std::nullopt;
}

// A switch jumps to the sum of a table's address and entry, or through a table without a base.
Via indirect_way(Mode mode, const DecodedInstruction& decoded, bool follows_sum) {
    constexpr uint8_t gs_prefix = 0x65;
    const Operand& target = decoded.first;
    if (decoded.op == Op::call)
        return mode == Mode::bits32 && decoded.bytes[0] == gs_prefix ? Via::gate : Via::pointer;
    const bool is_switch =
        target.type == Operand::Type::reg ? follows_sum : target.reg == encoded::no_register;
    return is_switch ? Via::table : Via::pointer;
}

bool adds_registers(Mode mode, const DecodedInstruction& decoded) {
    return decoded.op == Op::add && decoded.first.type == Operand::Type::reg &&
           (decoded.second.type == Operand::Type::reg ||
            (mode == Mode::bits32 &&
             (decoded.second.index != encoded::no_register || decoded.second.reg == encoded::rsp)));
}

void find_target(Mode mode, const DecodedInstruction& decoded, uint64_t got, bool follows_sum,
                 Instruction& instruction) {
    if (decoded.op == Op::lea) {
        instruction.is_padding = mode == Mode::bits32 && pads_32_bit_code(decoded);
        if (!instruction.is_padding)
            instruction.target = fixed_address(mode, decoded, got).value_or(0);
    } else if (!decoded.is_direct()) {
        const std::optional<uint64_t> slot = fixed_address(mode, decoded, got);
        instruction.via = slot ? Via::slot : indirect_way(mode, decoded, follows_sum);
        instruction.target = slot.value_or(0);
    } else if (mode == Mode::bits32 && decoded.op == Op::call && decoded.immediate() == 0) {
        instruction.flow = Flow::goes_on; // it only reads %eip
    } else {
        instruction.via = Via::direct;
        instruction.target = decoded.target();
    }
}

} // namespace

void decode_in(Mode mode, const Text& text, std::vector<Instruction>& instructions) {
    constexpr unsigned most_after_sum = 2;
    unsigned since_sum = most_after_sum + 1;
    FormDecoder::shared(mode).sweep(
        text.bytes, text.address, [&](const DecodedInstruction& decoded) {
            const Op op = decoded.op;
            Instruction& next = instructions.emplace_back();
            next.address = decoded.address;
            next.size = decoded.length;
            next.flow = decoded.flow;
            next.frame_pointer = effect_on_rbp(decoded);
            next.is_padding = op == Op::nop || decoded.is_int3();
            next.is_invalid = op == Op::invalid ||
                              (decoded.length == 2 && !decoded.bytes[0] && !decoded.bytes[1]);
            if (op == Op::lea || op == Op::call || op == Op::jump || is_branch(op))
                find_target(mode, decoded, text.global_pointer, since_sum <= most_after_sum, next);
            since_sum = adds_registers(mode, decoded) ? 0 : since_sum + 1;
        });
}

} // namespace perfplug::x86
