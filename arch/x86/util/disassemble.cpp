// SPDX-License-Identifier: MIT
#include "arch/x86/util/disassemble.h"
#include "arch/x86/util/mode.h"

namespace perfplug::x86 {

Disassembly disassemble(const Text& text, unsigned word_size) {
    const Mode mode = word_size == sizeof(uint64_t) ? Mode::bits64 : Mode::bits32;
    Disassembly all;
    for (size_t at = 0, size = 0; at < text.bytes.size(); at += size) {
        std::string read = disassemble_in(mode, text.bytes.subspan(at), text.address + at, size);
        all.push_back({text.address + at, text.bytes.subspan(at, size), std::move(read)});
    }
    return all;
}

} // namespace perfplug::x86
