// SPDX-License-Identifier: MIT
#include "arch/s390/util/disassemble.h"
#include "common/disassembly/capstone.h"

namespace perfplug::s390 {
namespace {

size_t size_of(uint32_t halfword) {
    constexpr size_t by_first_two_bits[] = {2, 4, 4, 6};
    return by_first_two_bits[bit_field(halfword, 14, 2)];
}

} // namespace

Disassembly disassemble(const Text& text) {
    return disassemble_as({.arch = CS_ARCH_SYSZ, .unit = 2, .size_of = size_of},
                          {text.bytes, text.address, std::endian::big});
}

} // namespace perfplug::s390
