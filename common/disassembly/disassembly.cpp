// SPDX-License-Identifier: MIT
#include "common/disassembly/disassembly.h"

#include "common/base/text.h"
#include "common/disassembly/capstone.h"

namespace perfplug {

InstructionText encoding_of(uint64_t address, Bytes bytes, std::endian order, size_t unit) {
    std::vector<uint8_t> digits(bytes.begin(), bytes.end());
    for (size_t at = 0; order == std::endian::little && at < digits.size(); at += unit)
        std::reverse(&digits[at], digits.data() + std::min(at + unit, digits.size()));
    return {address, bytes, ".inst 0x" + to_hex(digits), false};
}

Disassembly data_words(const Text& text) {
    Disassembly words = disassemble_as({}, text);
    for (InstructionText& word : words) {
        word.text.replace(0, word.text.find(' '), ".word");
        word.is_known = true;
    }
    return words;
}

std::string explain_encodings(size_t count) {
    const std::string missing = missing_capstone();
    return fmt::format("only the encoding (.inst) is shown of {}{}", counted(count, "instruction"),
                       missing.empty()
                           ? fmt::format(" that Capstone {}.{} can't read; try `objdump -d`",
                                         CS_API_MAJOR, CS_API_MINOR)
                           : fmt::format(", since {} can't be loaded; install it", missing));
}

} // namespace perfplug
