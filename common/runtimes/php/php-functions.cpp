// SPDX-License-Identifier: MIT
#include "common/runtimes/php/php-functions.h"

namespace perfplug::zend {
namespace {

constexpr size_t largest_cache = 48 << 20, size_of_entry = 300;

Cursor member(Bytes object, int32_t offset) {
    return {object, std::endian::native, uint64_t(offset)};
}

} // namespace

// The name of an anonymous class goes on after a NUL, with its place.
Functions::Text Functions::string_at(uint64_t address) const {
    struct Header {
        uint32_t references, type;
        uint64_t hash, size;
    };
    constexpr uint32_t type_mask = 0xf, is_string = 6, longest = 4096;
    const auto header = memory_.read<Header>(address);
    verify((header.type & type_mask) == is_string && header.size <= longest, "a name is a string");
    const std::vector<uint8_t> bytes = memory_.bytes(address + sizeof header, header.size + 1);
    verify(bytes.back() == 0, "a string has an end");
    return {std::string(member(bytes, 0).terminated_text()), header.hash};
}

// From 8.4 on a closure's own name has its place, and before that its namespace. Its class is
// whichever it is bound to.
std::string Functions::name_in(Bytes bytes, const Frame& frame) const {
    const uint8_t type = member(bytes, function::type).u8();
    const uint64_t name = member(bytes, function::name).u64();
    if (!name && type == function::internal) return "";
    if (!name && type == function::eval) return "{eval}";
    if (!name) return frame.call_info & execute_data::is_top ? "{main}" : "{include}";
    const std::string text = string_at(name).text;
    if (text.find("{closure") != text.npos)
        return "{closure:" + std::to_string(uint32_t(frame.lines)) + "}";
    const uint64_t scope = member(bytes, function::scope).u64();
    return scope ? string_at(memory_.word(scope + class_name)).text + "::" + text : text;
}

Function& Functions::of(const Frame& frame) {
    const bool has_object = frame.call_info & execute_data::is_closure;
    const bool is_literal = has_object && !(frame.call_info & execute_data::is_fake_closure);
    const std::array key{bias_, is_literal ? 0 : frame.function, frame.file_hash, frame.lines};
    if (const auto known = cache_.functions.find(key); known != cache_.functions.end())
        return known->second;

    std::vector<uint8_t> bytes(layout_.lines + sizeof frame.lines);
    bytes.resize(memory_.read_some(frame.function, bytes)); // an internal one is shorter
    verify(bytes.size() >= function::scope + sizeof(uint64_t), "a function can be read");
    const uint8_t type = member(bytes, function::type).u8();
    Function read{.is_internal = type == function::internal};
    if (!read.is_internal) {
        verify((type == function::user || type == function::eval) &&
                   bytes.size() == layout_.lines + sizeof frame.lines &&
                   member(bytes, layout_.lines).u64() == frame.lines,
               "a function is still there");
        Text file = string_at(member(bytes, layout_.file).u64());
        verify(file.hash == frame.file_hash, "a function's file is still there");
        read.file = std::move(file.text);
        read.first_line = uint32_t(frame.lines);
        read.last_line = frame.lines >> 32;
        read.opcodes = member(bytes, layout_.opcodes).u64();
        read.opcodes_end = read.opcodes + uint64_t{member(bytes, layout_.last).u32()} * opline_size;
    }
    read.name = name_in(bytes, frame);

    const bool can_be_told = read.is_internal ? !has_object : frame.file_hash != 0;
    if (!can_be_told || member(bytes, function::flags).u32() & function::is_trampoline)
        return passing_ = std::move(read);
    if (cache_.size > largest_cache) cache_ = {};
    cache_.size += size_of_entry + read.name.size() + read.file.size();
    return cache_.functions[key] = std::move(read);
}

SharedName Functions::name_of(Function& function, uint32_t line) {
    if (!function.has_line(line)) line = 0;
    SharedName& name = function.names[line];
    if (name) return name;
    if (&function != &passing_)
        cache_.size += size_of_entry + function.name.size() + function.file.size();
    return name = language_name(language_module, {function.name, function.file, line});
}

} // namespace perfplug::zend
