// SPDX-License-Identifier: MIT
#include "arch/x86/util/form-decoder.h"

#include <Zydis/Zydis.h>

#include "arch/x86/util/hooks.h"

namespace perfplug::x86 {
namespace {

struct ZydisInstruction {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    bool read(Mode mode, Bytes bytes) {
        ZydisDecoder decoder;
        if (mode == Mode::bits64)
            ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        else
            ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
        return ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction, operands));
    }

    // As near to objdump's as Zydis comes.
    std::string text(uint64_t address) const {
        ZydisFormatter formatter;
        ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
        ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
        for (const auto padding :
             {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_IMM_PADDING,
              ZYDIS_FORMATTER_PROP_DISP_PADDING})
            ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
        char buffer[256] = "";
        ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                        instruction.operand_count_visible, buffer, sizeof buffer,
                                        address, nullptr);
        return buffer;
    }
};

uint8_t number_of(ZydisRegister reg) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return encoded::no_register;
    return whole - ZYDIS_REGISTER_RAX;
}

uint8_t address_part(Mode mode, ZydisRegister reg) {
    if (reg == ZYDIS_REGISTER_NONE) return encoded::no_register;
    if (reg == ZYDIS_REGISTER_RIP) return encoded::rip;
    const auto whole = mode == Mode::bits64 ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32;
    return ZydisRegisterGetClass(reg) == whole ? number_of(reg) : encoded::opaque_register;
}

Operand operand_of(Mode mode, const ZydisDecodedOperand& operand) {
    Operand result;
    result.size = std::min(operand.size / 8, 64);
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        result.type = Operand::Type::immediate;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        const bool is_per_thread =
            operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS;
        result.type = Operand::Type::memory;
        result.reg =
            is_per_thread ? encoded::opaque_register : address_part(mode, operand.mem.base);
        result.index = address_part(mode, operand.mem.index);
        result.is_scaled = operand.mem.scale > 1;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        result.reg = number_of(operand.reg.value);
        if (result.reg != encoded::no_register) result.type = Operand::Type::reg;
    }
    return result;
}

Op op_of(const ZydisDecodedInstruction& instruction, const Form& form) {
    const bool is_one_register = form.second.type == Operand::Type::reg &&
                                 form.first.is(form.second.reg) && form.first.size >= 4;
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
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ: return Op::push;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFD:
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

Flow flow_of(const ZydisDecodedInstruction& instruction, Op op) {
    if (op == Op::call) return Flow::call;
    if (op == Op::jump) return Flow::jump;
    if (is_branch(op)) return Flow::branch;
    if (instruction.meta.category == ZYDIS_CATEGORY_RET) return Flow::returns;
    const bool stops =
        instruction.mnemonic == ZYDIS_MNEMONIC_UD2 || instruction.mnemonic == ZYDIS_MNEMONIC_HLT;
    return stops ? Flow::stops : Flow::goes_on;
}

Form form_of(Mode mode, const ZydisInstruction& decoded) {
    const ZydisDecodedInstruction& instruction = decoded.instruction;
    const ZydisDecodedInstructionRaw& raw = instruction.raw;
    Form form;
    form.length = instruction.length;
    form.displacement_size = raw.disp.size / 8;
    form.immediate_size = raw.imm[0].size / 8;
    form.constants_at = raw.disp.size     ? raw.disp.offset
                        : raw.imm[0].size ? raw.imm[0].offset
                                          : instruction.length;
    form.stack_bytes = instruction.operand_width / 8;

    const bool names_no_operands = instruction.mnemonic == ZYDIS_MNEMONIC_CDQE;
    const unsigned visible = names_no_operands ? 2 : instruction.operand_count_visible;
    if (visible > 0) form.first = operand_of(mode, decoded.operands[0]);
    if (visible > 1) form.second = operand_of(mode, decoded.operands[1]);
    form.op = op_of(instruction, form);
    form.flow = flow_of(instruction, form.op);

    for (const ZydisDecodedOperand& operand :
         std::span(decoded.operands, instruction.operand_count))
        if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            form.writes |= uint16_t(1U << number_of(operand.reg.value));
    // A system call or an interrupt comes back with the stack as it was.
    if (form.op == Op::may_stop)
        form.writes = (form.writes & ~(1U << encoded::rsp)) | 1U << encoded::rax;
    return form;
}

} // namespace

void FormDecoder::forget() {
    nodes_.assign(1, {});
    forms_.clear();
}

Form FormDecoder::learn(Bytes bytes) {
    ZydisInstruction decoded;
    if (!decoded.read(mode_, bytes)) return {};
    if (std::max(nodes_.size() + ZYDIS_MAX_INSTRUCTION_LENGTH, forms_.size()) >= first_leaf)
        forget();
    const Form form = form_of(mode_, decoded);

    uint32_t node = 0;
    for (const uint8_t byte : bytes.first(form.constants_at - 1)) {
        if (nodes_[node][byte] >= first_leaf) return form;
        if (nodes_[node][byte] == absent) {
            nodes_[node][byte] = nodes_.size();
            nodes_.emplace_back();
        }
        node = nodes_[node][byte];
    }
    nodes_[node][bytes[form.constants_at - 1]] = first_leaf + forms_.size();
    forms_.push_back(form);
    return form;
}

FormDecoder& FormDecoder::shared(Mode mode) {
    thread_local FormDecoder for32(Mode::bits32), for64(Mode::bits64);
    return mode == Mode::bits64 ? for64 : for32;
}

Disassembly disassemble(const Text& text, unsigned word_size) {
    const Mode mode = word_size == sizeof(uint64_t) ? Mode::bits64 : Mode::bits32;
    Disassembly all;
    for (size_t at = 0; at < text.bytes.size(); at += all.back().bytes.size()) {
        ZydisInstruction decoded;
        const bool is_valid = decoded.read(mode, text.bytes.subspan(at));
        all.push_back({text.address + at,
                       text.bytes.subspan(at, is_valid ? decoded.instruction.length : 1),
                       is_valid ? decoded.text(text.address + at) : "(bad)"});
    }
    return all;
}

std::string disassemble_with_name(Bytes bytes, std::string_view target) {
    ZydisInstruction decoded;
    if (!decoded.read(Mode::bits64, bytes)) return "(bad)";
    if (!target.empty() && decoded.instruction.raw.imm[0].is_relative)
        return fmt::format("{} {}", ZydisMnemonicGetString(decoded.instruction.mnemonic), target);
    const std::string text = decoded.text(ZYDIS_RUNTIME_ADDRESS_NONE);
    return target.empty() ? text : fmt::format("{} # {}", text, target);
}

} // namespace perfplug::x86
