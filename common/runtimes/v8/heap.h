// SPDX-License-Identifier: MIT
// Reads V8's objects, each only if its map gives it the expected type.
#pragma once

#include "common/runtimes/v8/layout.h"

namespace perfplug::js {

// A small integer in its upper half, or else an object's address plus 1, or plus 3 if it is weak.
using Tagged = uint64_t;

constexpr bool is_object(Tagged value) {
    return (value & 7) == 1;
}
constexpr bool is_weak(Tagged value) {
    return (value & 7) == 3 && value > UINT32_MAX;
}
constexpr Tagged as_strong(Tagged value) {
    return value & ~Tagged{2};
}
constexpr uint64_t address_of(Tagged object, unsigned offset = 0) {
    return object - 1 + offset;
}
constexpr bool is_small_integer(Tagged value) {
    return uint32_t(value) == 0;
}
inline int32_t small_integer(Tagged value) {
    verify(is_small_integer(value), "a number is no pointer");
    return int32_t(value >> 32);
}

// A copy of an object's first fields.
struct Object {
    Tagged self = 0;
    int type = 0;
    std::array<uint8_t, 112> bytes{};
    size_t size = 0;

    Tagged field(unsigned offset) const { return at(offset).u64(); }
    uint32_t u32(unsigned offset) const { return at(offset).u32(); }
    bool is_any_of(std::span<const int> types) const { return std::ranges::count(types, type); }

private:
    Cursor at(unsigned offset) const {
        return {Bytes(bytes).first(size), std::endian::native, offset};
    }
};

// All of these throw Unverified.
class Heap {
public:
    Heap(const Layout& layout, const ProcessMemory& memory) : layout(layout), memory(memory) {}

    // What the objects with that map are. Nothing if it is no map.
    std::optional<int> type_by_map(Tagged map);
    // Nothing if it is no object.
    std::optional<Object> find(Tagged value);
    Object read(Tagged value);
    Object read(Tagged value, int type);

    std::vector<uint8_t> byte_array(Tagged array);
    std::vector<Tagged> array(Tagged array);
    bool is_string(const Object& object) const {
        return object.type < layout.types.first_non_string;
    }
    // Its first `most` characters.
    std::u16string characters(const Object& string, uint32_t most);
    // As UTF-8, and cut if it is too long for a name. Empty if it is no string.
    std::string name(Tagged value);

    const Layout& layout;
    const ProcessMemory& memory;

private:
    void append_flat(const Object& string, uint32_t start, uint32_t count, std::u16string& text);

    HashMap<Tagged, int> types_; // by the maps of V8's own objects, which never move
};

} // namespace perfplug::js
