// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>

#include <array>

#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"

namespace perfplug::x86 {
namespace {

using Flow = Instruction::Flow;
using Via = Instruction::Via;
using FramePointer = Instruction::FramePointer;

constexpr uint8_t rbp_encoding = 5;

// What the number in an instruction counts from.
enum class Origin : uint8_t {
    its_end,
    zero,
    got,          // 32-bit code keeps that in %ebx, or for `lea` in any register
    got_if_below, // no table of pointers but the GOT is read backwards
};

// All that an instruction's prefixes, opcode, ModRM and SIB say: everything but its numbers.
struct Form {
    Instruction instruction{.size = 1, .flow = Flow::stops}; // without addresses
    uint8_t length = 0;                                      // of those bytes; 0 if it is invalid
    uint8_t distance_at = 0, distance_size = 0;              // to its target
    Origin origin = Origin::its_end;
    bool adds_registers = false, jumps_to_register = false;
};

class Decoder {
public:
    explicit Decoder(Mode mode) : mode_(mode), zydis_(decoder_for(mode)) {}

    Form form_of(Bytes bytes) {
        Form form;
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis_, &context_, bytes.data(),
                                                        bytes.size(), &decoded_)))
            return form;
        const auto& raw = decoded_.raw;
        form.instruction = {.size = decoded_.length,
                            .flow = flow(),
                            .frame_pointer = effect_on_rbp(),
                            .is_padding = decoded_.mnemonic == ZYDIS_MNEMONIC_NOP ||
                                          decoded_.mnemonic == ZYDIS_MNEMONIC_INT3 ||
                                          pads_32_bit_code()};
        form.length = raw.disp.size     ? raw.disp.offset
                      : raw.imm[0].size ? raw.imm[0].offset
                                        : decoded_.length;
        form.adds_registers =
            decoded_.mnemonic == ZYDIS_MNEMONIC_ADD &&
            (raw.modrm.mod == 3 || (mode_ == Mode::bits32 && raw.modrm.rm == 4)) &&
            raw.imm[0].size == 0;
        find_target(form);
        return form;
    }

private:
    // lea 0(%esi), %esi, and the like with %edi.
    bool pads_32_bit_code() const {
        constexpr uint8_t esi = 6, no_index = 4;
        const auto& raw = decoded_.raw;
        const uint8_t base =
            raw.modrm.rm == 4 && raw.sib.index == no_index ? raw.sib.base : raw.modrm.rm;
        return mode_ == Mode::bits32 && decoded_.mnemonic == ZYDIS_MNEMONIC_LEA &&
               raw.modrm.reg >= esi && raw.modrm.reg == base;
    }

    // OFFSET(%reg), as 32-bit code reaches its GOT.
    bool may_be_relative_to_got() const {
        const auto& raw = decoded_.raw;
        return mode_ == Mode::bits32 && raw.modrm.mod == 2 && raw.modrm.rm != 4 &&
               raw.disp.size == 32 && !pads_32_bit_code();
    }

    // In 32-bit code the same bits mean an absolute address.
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

    void find_target(Form& form) const {
        const auto& raw = decoded_.raw;
        const Flow flow = form.instruction.flow;
        const bool goes = flow == Flow::call || flow == Flow::jump || flow == Flow::branch;
        if (goes && raw.imm[0].is_relative) {
            form.instruction.via = Via::direct;
            form.distance_at = raw.imm[0].offset;
            form.distance_size = raw.imm[0].size / 8;
        } else if (flow == Flow::call && mode_ == Mode::bits32 && has_rip_operand() &&
                   (decoded_.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS)) {
            form.instruction.via = Via::gate;
        } else if ((has_rip_operand() || may_be_relative_to_got()) &&
                   (goes || decoded_.mnemonic == ZYDIS_MNEMONIC_LEA)) {
            constexpr uint8_t ebx = 3;
            if (mode_ == Mode::bits32)
                form.origin = has_rip_operand()              ? Origin::zero
                              : !goes || raw.modrm.rm == ebx ? Origin::got
                                                             : Origin::got_if_below;
            form.instruction.via = goes ? Via::slot : Via::none;
            form.distance_at = raw.disp.offset;
            form.distance_size = sizeof(int32_t);
        } else if (goes) {
            const bool has_no_base = raw.modrm.mod == 0 && raw.modrm.rm == 4 && raw.sib.base == 5;
            form.instruction.via = flow == Flow::jump && has_no_base ? Via::table : Via::pointer;
            form.jumps_to_register = flow == Flow::jump && raw.modrm.mod == 3;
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

    Mode mode_;
    ZydisDecoder zydis_;
    ZydisDecoderContext context_{};
    ZydisDecodedInstruction decoded_{};
};

// A program has a million instructions of a few thousand forms, so Zydis sees each form only once.
// No form's bytes begin another's, which lets a trie find it without knowing its length.
class Forms {
public:
    explicit Forms(Mode mode) : decoder_(mode) {}

    const Form& of(Bytes bytes) {
        Link link = root;
        for (size_t at = 0; at < bytes.size() && link > none; ++at) link = nodes_[link][bytes[at]];
        return link < none ? forms_[-link] : learn(bytes);
    }

private:
    using Link = int16_t; // to a node if positive, to a form if negative
    static constexpr Link none = 0, root = 1;

    const Form& learn(Bytes bytes) {
        latest_ = decoder_.form_of(bytes);
        if (latest_.length == 0 ||
            std::max(forms_.size(), nodes_.size() + latest_.length) >= INT16_MAX)
            return latest_;
        Link node = root;
        for (const uint8_t byte : bytes.first(latest_.length - 1)) {
            if (nodes_[node][byte] == none) {
                nodes_[node][byte] = Link(nodes_.size());
                nodes_.emplace_back();
            }
            node = nodes_[node][byte];
        }
        nodes_[node][bytes[latest_.length - 1]] = Link(-std::ssize(forms_));
        return forms_.emplace_back(latest_);
    }

    Decoder decoder_;
    std::vector<std::array<Link, 256>> nodes_{root + 1};
    std::vector<Form> forms_{1};
    Form latest_;
};

// Tells apart what has the same form in 32-bit code.
void refine_32_bit(Instruction& instruction, const Form& form, Bytes bytes, uint64_t got) {
    const int64_t distance = int64_t(instruction.target - instruction.end());
    if (form.origin == Origin::got_if_below && distance >= 0) {
        instruction.via = Via::pointer;
        instruction.target = 0;
    } else if (form.origin != Origin::its_end) {
        instruction.target = uint32_t((form.origin == Origin::zero ? 0 : got) + distance);
    } else if (instruction.flow == Flow::call && instruction.via == Via::direct && distance == 0) {
        instruction = {.address = instruction.address, .size = instruction.size}; // reads %eip
    } else if (instruction.is_padding) {
        instruction.is_padding = std::all_of(bytes.begin() + form.length,
                                             bytes.begin() + instruction.size, std::logical_not());
    }
}

} // namespace

void decode_in(Mode mode, const Text& text, std::vector<Instruction>& instructions) {
    thread_local Forms forms32(Mode::bits32), forms64(Mode::bits64);
    Forms& forms = mode == Mode::bits64 ? forms64 : forms32;
    // A switch jumps to the sum of a table's address and entry, or through a table without a base.
    constexpr unsigned most_after_sum = 2;
    unsigned since_sum = most_after_sum + 1;
    for (size_t at = 0; at < text.bytes.size(); at += instructions.back().size) {
        const Bytes bytes = text.bytes.subspan(at);
        const Form& form = forms.of(bytes);
        if (form.instruction.size > bytes.size()) return;
        Instruction& next = instructions.emplace_back(form.instruction);
        next.address = text.address + at;
        if (form.distance_size == 1) next.target = next.end() + int8_t(bytes[form.distance_at]);
        if (form.distance_size == 4)
            next.target = next.end() + load<int32_t>(&bytes[form.distance_at], std::endian::little);
        if (mode == Mode::bits32) refine_32_bit(next, form, bytes, text.global_pointer);
        if (form.jumps_to_register && since_sum <= most_after_sum) next.via = Via::table;
        since_sum = form.adds_registers ? 0 : since_sum + 1;
    }
}

void decode(const Text& text, std::vector<Instruction>& instructions) {
    decode_in(Mode::bits64, text, instructions);
}

} // namespace perfplug::x86
