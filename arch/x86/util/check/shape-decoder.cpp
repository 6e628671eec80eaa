// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/shape-decoder.h"

#include <Zydis/Zydis.h>

namespace perfplug::x86::validator {
namespace {

constexpr size_t max_nodes = 1 << 15; // of 1 KiB each

struct Decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    bool read(Bytes bytes) {
        ZydisDecoder decoder;
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        return ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction, operands));
    }
};

uint8_t number_of(ZydisRegister reg) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return no_register;
    return whole - ZYDIS_REGISTER_RAX;
}

uint8_t address_part(ZydisRegister reg) {
    if (reg == ZYDIS_REGISTER_NONE) return no_register;
    if (reg == ZYDIS_REGISTER_RIP) return rip;
    return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? number_of(reg) : opaque_register;
}

Operand operand_of(const ZydisDecodedOperand& operand) {
    Operand result;
    result.size = std::min(operand.size / 8, 64);
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        result.type = Operand::Type::immediate;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        const bool is_per_thread =
            operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS;
        result.type = Operand::Type::memory;
        result.reg = is_per_thread ? opaque_register : address_part(operand.mem.base);
        result.index = address_part(operand.mem.index);
        result.is_scaled = operand.mem.scale > 1;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        result.reg = number_of(operand.reg.value);
        if (result.reg != no_register) result.type = Operand::Type::reg;
    }
    return result;
}

Op op_of(const ZydisDecodedInstruction& instruction, const Shape& shape) {
    const bool is_one_register = shape.second.type == Operand::Type::reg &&
                                 shape.first.is(shape.second.reg) && shape.first.size >= 4;
    switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_NOP: return Op::nop;
    case ZYDIS_MNEMONIC_MOV: return Op::move;
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE: return Op::extend;
    case ZYDIS_MNEMONIC_XOR: return is_one_register ? Op::zero : Op::other;
    case ZYDIS_MNEMONIC_LEA: return Op::lea;
    case ZYDIS_MNEMONIC_ADD: return Op::add;
    case ZYDIS_MNEMONIC_SUB: return is_one_register ? Op::zero : Op::subtract;
    case ZYDIS_MNEMONIC_AND: return Op::bitwise_and;
    case ZYDIS_MNEMONIC_XCHG: return Op::exchange;
    case ZYDIS_MNEMONIC_CMP: return Op::compare;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFQ: return Op::push;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ: return Op::pop;
    case ZYDIS_MNEMONIC_ENTER: return Op::enter;
    case ZYDIS_MNEMONIC_LEAVE: return Op::leave;
    case ZYDIS_MNEMONIC_CALL: return Op::call;
    case ZYDIS_MNEMONIC_JMP: return Op::jump;
    case ZYDIS_MNEMONIC_JNBE: return Op::branch_if_above;
    case ZYDIS_MNEMONIC_JZ: return Op::branch_if_equal;
    case ZYDIS_MNEMONIC_JNZ: return Op::branch_unless_equal;
    case ZYDIS_MNEMONIC_RET:
        return instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? Op::trap : Op::ret;
    case ZYDIS_MNEMONIC_IRETQ: return Op::interrupt_return;
    case ZYDIS_MNEMONIC_SYSRET:
    case ZYDIS_MNEMONIC_SYSEXIT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2: return Op::trap;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_SYSCALL: return Op::may_stop;
    default:
        return instruction.meta.category == ZYDIS_CATEGORY_COND_BR && instruction.raw.imm[0].size
                   ? Op::branch
                   : Op::other;
    }
}

Shape shape_of(const Decoded& decoded) {
    const ZydisDecodedInstruction& instruction = decoded.instruction;
    const ZydisDecodedInstructionRaw& raw = instruction.raw;
    Shape shape;
    shape.length = instruction.length;
    shape.displacement_size = raw.disp.size / 8;
    shape.immediate_size = raw.imm[0].size / 8;
    shape.constants_at = raw.disp.size     ? raw.disp.offset
                         : raw.imm[0].size ? raw.imm[0].offset
                                           : instruction.length;
    shape.stack_bytes = instruction.operand_width / 8;

    const bool names_no_operands = instruction.mnemonic == ZYDIS_MNEMONIC_CDQE;
    const unsigned shown = names_no_operands ? 2 : instruction.operand_count_visible;
    if (shown > 0) shape.first = operand_of(decoded.operands[0]);
    if (shown > 1) shape.second = operand_of(decoded.operands[1]);
    shape.op = op_of(instruction, shape);

    for (const ZydisDecodedOperand& operand :
         std::span(decoded.operands, instruction.operand_count))
        if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            shape.writes |= uint16_t(1U << number_of(operand.reg.value));
    // A system call or an interrupt comes back with the stack as it was.
    if (shape.op == Op::may_stop) shape.writes = 1U << rax;
    return shape;
}

} // namespace

void ShapeDecoder::forget() {
    nodes_.assign(1, {});
    shapes_.clear();
}

Shape ShapeDecoder::learn(Bytes bytes) {
    Decoded decoded;
    if (!decoded.read(bytes)) return {};
    if (nodes_.size() >= max_nodes) forget();
    const Shape shape = shape_of(decoded);

    uint32_t node = 0;
    for (const uint8_t byte : bytes.first(shape.constants_at - 1)) {
        if (nodes_[node][byte] >= first_leaf) return shape;
        if (nodes_[node][byte] == absent) {
            nodes_[node][byte] = nodes_.size();
            nodes_.emplace_back();
        }
        node = nodes_[node][byte];
    }
    nodes_[node][bytes[shape.constants_at - 1]] = first_leaf + shapes_.size();
    shapes_.push_back(shape);
    return shape;
}

std::string disassemble(Bytes bytes, std::string_view target) {
    Decoded decoded;
    if (!decoded.read(bytes)) return "(bad)";
    const ZydisDecodedInstruction& instruction = decoded.instruction;
    if (!target.empty() && instruction.raw.imm[0].is_relative)
        return fmt::format("{} {}", ZydisMnemonicGetString(instruction.mnemonic), target);

    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                               ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_FORMATTER_PROP_DISP_PADDING})
        ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
    char text[256] = "";
    ZydisFormatterFormatInstruction(&formatter, &instruction, decoded.operands,
                                    instruction.operand_count_visible, text, sizeof text,
                                    ZYDIS_RUNTIME_ADDRESS_NONE, nullptr);
    return target.empty() ? text : fmt::format("{} # {}", text, target);
}

} // namespace perfplug::x86::validator
