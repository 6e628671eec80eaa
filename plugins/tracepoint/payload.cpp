// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/payload.h"

namespace perfplug::tracepoint {
namespace {

// A dynamic field is a u32: the length of its content in the high half, the offset in the low.
constexpr unsigned half_bits = 16;
constexpr size_t half_range = size_t{1} << half_bits;
// A field's own offset, a relative one from there, and a length or an index.
constexpr size_t buffer_size = 4 * half_range;

constexpr auto native = std::endian::native;

bool is_word_size(size_t size) {
    return std::has_single_bit(size) && size <= sizeof(uint64_t);
}

template <class Unsigned>
uint64_t widen(const uint8_t* at, bool is_signed) {
    if (is_signed) return static_cast<uint64_t>(load<std::make_signed_t<Unsigned>>(at, native));
    return load<Unsigned>(at, native);
}

} // namespace

std::vector<const Field*> fields_of(const tep_event& event) {
    std::vector<const Field*> fields;
    for (const Field* first : {event.format.common_fields, event.format.fields})
        for (const Field* field = first; field; field = field->next) fields.push_back(field);
    return fields;
}

bool is_number(const Field& field) {
    return !(field.flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) && is_word_size(field.size);
}

// libtraceevent's own flag takes arrays of u8, such as addresses, for strings too.
bool is_text(const Field& field) {
    const std::string_view type = field.type;
    return (field.flags & TEP_FIELD_IS_ARRAY) && type.find("char") != std::string_view::npos &&
           type.find("unsigned") == std::string_view::npos && !(field.flags & TEP_FIELD_IS_POINTER);
}

Payload::Payload() : buffer_(buffer_size) {
    record_.data = buffer_.data();
}

bool Payload::load(const tep_event& event, Bytes raw, std::endian order, uint32_t cpu) {
    if (raw.size() < sizeof(uint16_t) || raw.size() >= half_range) return false;
    if (perfplug::load<uint16_t>(raw.data(), order) != event.id) return false;
    std::fill_n(buffer_.begin(), size(), 0);
    std::ranges::copy(raw, buffer_.begin());
    record_.size = static_cast<int>(raw.size());
    record_.cpu = static_cast<int>(cpu);
    for (const Field* first : {event.format.common_fields, event.format.fields})
        for (const Field* field = first; field; field = field->next)
            if (!accept(*field, order != native)) return false;
    // Fields that overlap may have moved what was checked.
    if (order == native) return true;
    return perfplug::load<uint16_t>(buffer_.data(), native) == event.id &&
           std::ranges::all_of(fields_of(event),
                               [&](const Field* field) { return holds(content_of(*field)); });
}

bool Payload::accept(const Field& field, bool is_foreign) {
    const Extent own{static_cast<uint32_t>(field.offset), static_cast<uint32_t>(field.size)};
    if (!holds(own)) return false;
    if (field.flags & TEP_FIELD_IS_DYNAMIC) {
        if (own.size != sizeof(uint32_t)) return false;
        if (is_foreign) swap(own, own.size);
    }
    const Extent content = content_of(field);
    if (!holds(content)) return false;
    if (is_foreign && !is_text(field))
        swap(content, is_number(field) ? field.size : field.elementsize);
    return true;
}

Payload::Extent Payload::content_of(const Field& field) const {
    const auto offset = static_cast<uint64_t>(field.offset);
    if (!(field.flags & TEP_FIELD_IS_DYNAMIC))
        return {offset, field.size ? static_cast<uint64_t>(field.size) : size() - offset};
    const auto location = perfplug::load<uint32_t>(&buffer_[offset], native);
    const uint64_t base = field.flags & TEP_FIELD_IS_RELATIVE ? offset + sizeof location : 0;
    return {base + location % half_range, location >> half_bits};
}

void Payload::swap(Extent extent, size_t width) {
    if (!is_word_size(width)) return;
    for (uint64_t at = extent.offset; at + width <= extent.offset + extent.size; at += width)
        std::reverse(&buffer_[at], &buffer_[at + width]);
}

uint64_t Payload::number(const Field& field) const {
    const uint8_t* at = &buffer_[field.offset];
    const bool is_signed = field.flags & TEP_FIELD_IS_SIGNED;
    switch (field.size) {
    case sizeof(uint8_t): return widen<uint8_t>(at, is_signed);
    case sizeof(uint16_t): return widen<uint16_t>(at, is_signed);
    case sizeof(uint32_t): return widen<uint32_t>(at, is_signed);
    default: return widen<uint64_t>(at, is_signed);
    }
}

void Payload::describe(const Field& field, perfplug_value& value) const {
    value.is_number = is_number(field);
    value.is_signed = value.is_number && (field.flags & TEP_FIELD_IS_SIGNED);
    value.number = value.is_number ? number(field) : 0;
    value.bytes = nullptr;
    value.byte_count = 0;
    if (value.is_number) return;
    const Extent content = content_of(field);
    value.bytes = reinterpret_cast<const char*>(&buffer_[content.offset]);
    value.byte_count = is_text(field) ? strnlen(value.bytes, content.size) : content.size;
}

} // namespace perfplug::tracepoint
