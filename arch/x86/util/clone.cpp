// SPDX-License-Identifier: MIT
// Which way the code after a clone() goes.
#include "arch/x86/util/form-decoder.h"
#include "arch/x86/util/mode.h"

namespace perfplug::x86 {
namespace {

// A bit for each condition code that holds once a result is compared with zero.
constexpr uint16_t hold_for_zero = 0b0110'0110'0101'1010, hold_for_positive = 0b1010'1010'1010'1010;

// test %eax, %eax or cmp $0, %eax, of either width.
bool tests_result(const DecodedInstruction& decoded) {
    const std::string_view bytes = text_of(Bytes(decoded.bytes, decoded.length));
    return bytes.ends_with("\x85\xc0") || bytes.ends_with(std::string_view("\x83\xf8\0", 3));
}

} // namespace

uint64_t after_tests_in(Mode mode, const Text& text, bool is_zero) {
    constexpr uint8_t two_byte_escape = 0x0f;
    bool is_tested = false;
    uint64_t at = 0;
    while (at < text.bytes.size()) {
        const DecodedInstruction decoded =
            decode_one(text.bytes.subspan(at), text.address + at, mode);
        if (is_tested && is_branch(decoded.op)) {
            const unsigned condition = decoded.bytes[decoded.bytes[0] == two_byte_escape] & 0xf;
            if ((is_zero ? hold_for_zero : hold_for_positive) >> condition & 1)
                return decoded.target();
        } else if (!is_tested && tests_result(decoded)) {
            is_tested = true;
        } else if (is_tested || decoded.op != Op::pop) {
            break;
        }
        at += decoded.length;
    }
    return text.address + at;
}

} // namespace perfplug::x86
