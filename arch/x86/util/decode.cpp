// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>

#include "arch/x86/util/hooks.h"

namespace perfplug::x86 {
namespace {

using Flow = Instruction::Flow;
using Via = Instruction::Via;
using FramePointer = Instruction::FramePointer;

constexpr uint8_t call_rel32 = 0xe8, jmp_rel32 = 0xe9, jmp_rel8 = 0xeb, jcc_rel8 = 0x70;
constexpr uint8_t two_byte_escape = 0x0f, jcc_rel32 = 0x80, lea = 0x8d, group5 = 0xff;
constexpr uint8_t group5_call = 2, group5_jmp = 4; // in ModRM's reg field
constexpr uint8_t rbp_encoding = 5;

// ModRM is mod (2 bits), reg (3) and rm (3).
constexpr bool is_rip_relative(uint8_t modrm) {
    return (modrm & 0xc7) == 0x05;
}

// The length of an instruction that is one opcode byte and a ModRM operand.
size_t length_with_modrm(uint8_t modrm, uint8_t sib) {
    const unsigned mod = modrm >> 6, rm = modrm & 7;
    const bool has_sib = mod != 3 && rm == 4;
    const bool has_no_base = mod == 0 && (has_sib ? sib & 7 : rm) == 5;
    return 2 + has_sib + (mod == 1 ? 1 : mod == 2 || has_no_base ? 4 : 0);
}

class Decoder {
public:
    Decoder() { ZydisDecoderInit(&zydis_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64); }

    Instruction next(Bytes bytes, uint64_t address) {
        Instruction result{.address = address, .size = 1, .flow = Flow::stops};
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis_, &context_, bytes.data(),
                                                        bytes.size(), &decoded_)))
            return result;
        result.size = decoded_.length;
        result.flow = flow();
        result.frame_pointer = effect_on_rbp();
        if (result.flow == Flow::call || result.flow == Flow::jump || result.flow == Flow::branch)
            find_target(result);
        else if (decoded_.mnemonic == ZYDIS_MNEMONIC_LEA && has_rip_operand())
            result.target = result.end() + decoded_.raw.disp.value;
        if (decoded_.mnemonic == ZYDIS_MNEMONIC_ADD && decoded_.raw.modrm.mod == 3 &&
            decoded_.raw.imm[0].size == 0)
            since_sum_ = 0;
        else
            ++since_sum_;
        return result;
    }

private:
    bool has_rip_operand() const {
        return (decoded_.attributes & ZYDIS_ATTRIB_HAS_MODRM) && decoded_.raw.modrm.mod == 0 &&
               decoded_.raw.modrm.rm == 5;
    }

    Flow flow() const {
        switch (decoded_.meta.category) {
        case ZYDIS_CATEGORY_CALL: return Flow::call;
        case ZYDIS_CATEGORY_RET: return Flow::returns;
        case ZYDIS_CATEGORY_UNCOND_BR:
            return decoded_.mnemonic == ZYDIS_MNEMONIC_JMP ? Flow::jump : Flow::goes_on;
        case ZYDIS_CATEGORY_COND_BR:
            return decoded_.raw.imm[0].is_relative ? Flow::branch : Flow::goes_on;
        default:
            return decoded_.mnemonic == ZYDIS_MNEMONIC_UD2 ||
                           decoded_.mnemonic == ZYDIS_MNEMONIC_HLT
                       ? Flow::stops
                       : Flow::goes_on;
        }
    }

    // A switch jumps to the sum of a table's address and entry, or through a table without a base.
    bool is_switch() const {
        constexpr unsigned most_between = 2;
        const auto& raw = decoded_.raw;
        return raw.modrm.mod == 3 ? since_sum_ <= most_between
                                  : raw.modrm.mod == 0 && raw.modrm.rm == 4 && raw.sib.base == 5;
    }

    void find_target(Instruction& result) const {
        if (decoded_.raw.imm[0].is_relative) {
            result.via = Via::direct;
            result.target = result.end() + decoded_.raw.imm[0].value.s;
        } else if (has_rip_operand()) {
            result.via = Via::slot;
            result.target = result.end() + decoded_.raw.disp.value;
        } else {
            result.via = result.flow == Flow::jump && is_switch() ? Via::table : Via::pointer;
        }
    }

    // Only CFI tells a frame from %rbp pointing at a buffer on the stack, so there is no set_up.
    FramePointer effect_on_rbp() const {
        if (decoded_.mnemonic == ZYDIS_MNEMONIC_LEAVE) return FramePointer::restored;
        const bool may_name_it = decoded_.raw.modrm.reg == rbp_encoding ||
                                 decoded_.raw.modrm.rm == rbp_encoding ||
                                 (decoded_.opcode & 7) == rbp_encoding ||
                                 decoded_.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (!may_name_it ||
            !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&zydis_, &context_, &decoded_, operands,
                                                     decoded_.operand_count_visible)))
            return FramePointer::kept;
        for (const ZydisDecodedOperand& operand :
             std::span(operands, decoded_.operand_count_visible)) {
            if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
                !(operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
                ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) !=
                    ZYDIS_REGISTER_RBP)
                continue;
            return decoded_.mnemonic == ZYDIS_MNEMONIC_POP ? FramePointer::restored
                                                           : FramePointer::overwritten;
        }
        return FramePointer::kept;
    }

    ZydisDecoder zydis_{};
    ZydisDecoderContext context_{};
    ZydisDecodedInstruction decoded_{};
    unsigned since_sum_ = UINT16_MAX;
};

} // namespace

void decode(const Text& text, std::vector<Instruction>& instructions) {
    Decoder decoder;
    for (size_t at = 0; at < text.bytes.size(); at += instructions.back().size)
        instructions.push_back(decoder.next(text.bytes.subspan(at), text.address + at));
}

bool follows_call(const ElfView& elf, uint64_t address) {
    constexpr size_t direct_length = 5, longest = 7;
    for (size_t length = 2; length <= longest; ++length) {
        const Bytes bytes = elf.bytes_at(address - length);
        if (bytes.size() < length) continue;
        if (length == direct_length && bytes[0] == call_rel32) return true;
        if (bytes[0] == group5 && bit_field(bytes[1], 3, 3) == group5_call &&
            length_with_modrm(bytes[1], length > 2 ? bytes[2] : 0) == length)
            return true;
    }
    return false;
}

// Tries every byte as an opcode, which is many times faster than finding the real ones.
void scan_references(const Text& text, bool is_position_independent,
                     const std::function<void(const Reference&)>& report) {
    constexpr size_t longest = 6;
    for (size_t at = 0; at < text.bytes.size(); ++at) {
        uint8_t padded[longest]{};
        const uint8_t* byte = &text.bytes[at];
        if (const size_t left = text.bytes.size() - at; left < longest)
            byte = static_cast<uint8_t*>(std::memcpy(padded, byte, left));
        const uint64_t here = text.address + at;
        const auto relative_at = [&](size_t field) {
            return here + field + 4 + load<int32_t>(byte + field, std::endian::little);
        };
        const unsigned operation = bit_field(byte[1], 3, 3);

        if (byte[0] == call_rel32 || byte[0] == jmp_rel32)
            report({relative_at(1), here});
        else if (byte[0] == jmp_rel8 || (byte[0] & 0xf0) == jcc_rel8)
            report({here + 2 + int8_t(byte[1]), here});
        else if (byte[0] == two_byte_escape && (byte[1] & 0xf0) == jcc_rel32)
            report({relative_at(2), here});
        else if (byte[0] == lea && is_rip_relative(byte[1]))
            report({relative_at(2), here, true});
        else if (byte[0] == group5 && is_rip_relative(byte[1]) &&
                 (operation == group5_call || operation == group5_jmp))
            report({relative_at(2), here});
        if (const uint32_t number = load<uint32_t>(byte, std::endian::little);
            !is_position_independent && number - text.address < text.bytes.size())
            report({number, here, true});
    }
}

} // namespace perfplug::x86
