// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>

#include <array>

#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"

namespace perfplug::x86 {
namespace {

// As near to objdump's text as Zydis comes.
ZydisFormatter make_formatter() {
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                               ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE})
        ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
    return formatter;
}

} // namespace

std::string disassemble_in(Mode mode, Bytes code, uint64_t address, size_t& length) {
    const ZydisDecoder decoder = decoder_for(mode);
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    length = 1;
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction,
                                           operands.data())))
        return "(bad)";
    length = instruction.length;

    constexpr size_t max_text_size = 256;
    std::array<char, max_text_size> text{};
    const ZydisFormatter formatter = make_formatter();
    ZydisFormatterFormatInstruction(&formatter, &instruction, operands.data(),
                                    instruction.operand_count_visible, text.data(), text.size(),
                                    address, nullptr);
    return text.data();
}

std::string disassemble(Bytes code, uint64_t address, size_t& length) {
    return disassemble_in(Mode::bits64, code, address, length);
}

} // namespace perfplug::x86
