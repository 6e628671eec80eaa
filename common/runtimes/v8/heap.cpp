// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/heap.h"

#include "common/runtimes/v8/source-text.h"

namespace perfplug::js {
namespace {

// The low bits of a string's type.
enum Representation { sequential = 0, joined = 1, external = 2, sliced = 3, thin = 5 };
constexpr int representation_mask = 7, one_byte_bit = 8, uncached_bit = 16;

bool may_be_address(Tagged value) {
    return is_object(value) && value >> 16 && !(value >> 48);
}

} // namespace

std::optional<int> Heap::type_by_map(Tagged map) {
    constexpr int first_script_type = 1024;
    constexpr size_t most_maps = 4096;
    if (const auto known = types_.find(map); known != types_.end()) return known->second;

    // A map's own map is that of all maps.
    const auto header = [&](Tagged object) -> std::optional<std::pair<Tagged, int>> {
        std::array<uint8_t, 16> bytes;
        if (!may_be_address(object) || memory.read_some(address_of(object), bytes) < bytes.size())
            return std::nullopt;
        return std::pair(Cursor(bytes, std::endian::native).u64(),
                         Cursor(bytes, std::endian::native, layout.instance_type).u16());
    };
    const auto own = header(map), meta = own ? header(own->first) : std::nullopt;
    if (!meta || meta->second != layout.types.map) return std::nullopt;
    if (types_.size() == most_maps) types_.clear();
    if (own->second < first_script_type) types_[map] = own->second;
    return own->second;
}

std::optional<Object> Heap::find(Tagged value) {
    if (!may_be_address(value)) return std::nullopt;
    Object object{.self = value};
    object.size = memory.read_some(address_of(value), object.bytes);
    const auto type = object.size < sizeof(Tagged) ? std::nullopt : type_by_map(object.field(0));
    if (!type) return std::nullopt;
    object.type = *type;
    return object;
}

Object Heap::read(Tagged value) {
    const std::optional<Object> object = find(value);
    verify(object.has_value(), "an object has a map");
    return *object;
}

Object Heap::read(Tagged value, int type) {
    const Object object = read(value);
    verify(object.type == type, "an object has its type");
    return object;
}

std::vector<uint8_t> Heap::byte_array(Tagged array) {
    const Object header = read(array);
    verify(header.is_any_of(layout.types.byte_arrays), "a table is an array of bytes");
    return memory.bytes(address_of(array, Layout::array_data),
                        small_integer(header.field(Layout::array_length)));
}

std::vector<Tagged> Heap::array(Tagged array) {
    const Object header = read(array);
    verify(header.is_any_of(layout.types.arrays) || header.is_any_of(layout.types.weak_arrays),
           "a list is an array");
    const std::vector<uint8_t> bytes =
        memory.bytes(address_of(array, Layout::array_data),
                     small_integer(header.field(Layout::array_length)) * sizeof(Tagged));
    std::vector<Tagged> elements(bytes.size() / sizeof(Tagged));
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(elements.data()));
    return elements;
}

void Heap::append_flat(const Object& string, uint32_t start, uint32_t count, std::u16string& text) {
    constexpr uint32_t at_once = 1 << 16;
    const bool is_external = (string.type & representation_mask) == external;
    verify(is_external ? !(string.type & uncached_bit) : !(string.type & representation_mask),
           "a string has its characters");
    const uint64_t data = is_external ? string.field(Layout::external_data)
                                      : address_of(string.self, layout.string.characters);
    const uint64_t width = string.type & one_byte_bit ? 1 : 2;
    for (uint32_t done = 0; done < count; done += at_once) {
        const uint32_t part = std::min(at_once, count - done);
        const std::vector<uint8_t> bytes =
            memory.bytes(data + (start + done) * width, part * width);
        text.resize(text.size() + part);
        char16_t* const into = &text[text.size() - part];
        if (width == 1)
            std::ranges::copy(bytes, into);
        else
            std::memcpy(into, bytes.data(), bytes.size());
    }
}

std::u16string Heap::characters(const Object& string, uint32_t most) {
    constexpr unsigned most_parts = 1024;
    struct Part {
        Object string;
        uint32_t start, count;
    };
    std::u16string text;
    std::vector<Part> parts{{string, 0, std::min(most, string.u32(layout.string.length))}};
    text.reserve(parts[0].count);
    for (unsigned seen = 0; !parts.empty(); ++seen) {
        const auto [part, start, count] = parts.back();
        parts.pop_back();
        if (!count) continue;
        verify(seen < most_parts && is_string(part) &&
                   uint64_t{start} + count <= part.u32(layout.string.length),
               "a string is made of strings");
        switch (part.type & representation_mask) {
        case thin: parts.push_back({read(part.field(layout.string.actual)), start, count}); break;
        case sliced:
            parts.push_back({read(part.field(layout.string.parent)),
                             start + small_integer(part.field(layout.string.offset)), count});
            break;
        case joined: {
            const Object first = read(part.field(layout.string.first));
            const uint32_t in_first = std::min(count, first.u32(layout.string.length));
            verify(start == 0, "only a flat string is sliced");
            parts.push_back({read(part.field(layout.string.second)), 0, count - in_first});
            parts.push_back({first, 0, in_first});
            break;
        }
        default: append_flat(part, start, count, text);
        }
    }
    return text;
}

std::string Heap::name(Tagged value) {
    constexpr uint32_t longest_name = 1024;
    if (is_small_integer(value)) return {};
    const Object object = read(value);
    return is_string(object) ? to_utf8(characters(object, longest_name)) : std::string();
}

} // namespace perfplug::js
