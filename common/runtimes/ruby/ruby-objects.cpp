// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/ruby-objects.h"

namespace perfplug::cruby {
namespace {

// FL_USER1: a string that has it lies elsewhere, and an array that has it doesn't.
constexpr uint64_t embedding_flag = 1 << 13;

} // namespace

bool Object::is(Type type) const {
    constexpr uint64_t imemo = 0x1a, type_mask = 0x1f, imemo_mask = 0xf01f;
    return (flags() & ((flags() & type_mask) == imemo ? imemo_mask : type_mask)) == uint64_t(type);
}

Object Objects::object(uint64_t value) const {
    constexpr uint64_t first_page = 4096;
    if (value % sizeof(uint64_t) || value < first_page) return {value};
    return {value, memory.read<decltype(Object::words)>(value)};
}

Object Objects::object(uint64_t value, Type type) const {
    const Object found = object(value);
    verify(found.is(type), "an object has the right type");
    return found;
}

std::string Objects::text(const Object& string) const {
    constexpr uint64_t longest = 4096;
    verify(string.is(Type::string), "a name is a string");
    uint64_t size = string.at(16), start = string.address + 24;
    if (string.flags() & embedding_flag) {
        start = string.at(24);
    } else if (layout.has_fixed_slots) {
        size = string.flags() >> 14 & 0x1f;
        start = string.address + 16;
    }
    verify(size <= longest, "a name has a likely length");
    return std::string(text_of(memory.bytes(start, size)));
}

uint64_t Objects::element(const Object& array, uint64_t index) const {
    verify(array.is(Type::array), "a list is an array");
    const bool is_embedded = array.flags() & embedding_flag;
    const uint64_t size =
        is_embedded ? array.flags() >> 15 & (layout.has_fixed_slots ? 0x3 : 0x7f) : array.at(16);
    verify(index < size, "an array has that element");
    return memory.word((is_embedded ? array.address + 16 : array.at(32)) +
                       index * sizeof(uint64_t));
}

} // namespace perfplug::cruby
