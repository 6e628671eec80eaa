// SPDX-License-Identifier: MIT
// arch/i386 has the same instructions, and reads them with this folder's code.
#pragma once

#include <Zydis/Zydis.h>

#include "common/code/arch.h"

namespace perfplug::x86 {

enum class Mode : uint8_t { bits32, bits64 };

inline ZydisDecoder decoder_for(Mode mode) {
    ZydisDecoder decoder;
    if (mode == Mode::bits64)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    return decoder;
}

// The hooks of the same names, for either mode.
void decode_in(Mode mode, const Text& text, std::vector<Instruction>& instructions);
std::string disassemble_in(Mode mode, Bytes code, uint64_t address, size_t& length);
void stack_effects_in(Mode mode, Bytes code, std::vector<StackEffect>& effects);

} // namespace perfplug::x86
