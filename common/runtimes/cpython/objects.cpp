// SPDX-License-Identifier: MIT
#include "common/runtimes/cpython/objects.h"

namespace perfplug::python {
namespace {

constexpr uint64_t longest_text = 1024, largest_code = 4 << 20;

template <class T = uint64_t>
T member_of(Bytes object, uint32_t offset) {
    return Cursor(object, std::endian::little, offset).read<T>();
}

// A file name that is not UTF-8 has each of its odd bytes as a lone surrogate.
void append_character(std::string& text, uint32_t character) {
    constexpr uint32_t first_escape = 0xdc80, last_escape = 0xdcff, last_character = 0x10ffff;
    verify(character != 0 && character <= last_character, "a text is of characters");
    if (character < 0x80 || (character >= first_escape && character <= last_escape))
        return text.push_back(char(character));
    const unsigned trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    text.push_back(char(0xff80 >> trailing | character >> 6 * trailing));
    for (unsigned left = trailing; left-- > 0;)
        text.push_back(char(0x80 | (character >> 6 * left & 0x3f)));
}

} // namespace

std::vector<uint8_t> Objects::object(uint64_t address, size_t size, Type& type) {
    std::vector<uint8_t> bytes = memory_.bytes(address, size);
    const uint64_t found = member_of(bytes, layout_.type);
    verify((found && found == type.address) || memory_.text(memory_.word(found + layout_.type_name),
                                                            type.name.size() + 1) == type.name,
           "an object has the right type");
    type.address = found;
    return bytes;
}

uint64_t Objects::size_of_bytes(uint64_t address) {
    const uint64_t size =
        member_of(object(address, layout_.bytes, bytes_type_), layout_.item_count);
    verify(size <= largest_code, "a function has a likely size");
    return size;
}

// Its state has whether it is interned, then three bits for the size of a character, one if those
// follow the object, and one if they are ASCII. Other texts have two or three words more in front.
Objects::Text Objects::text(uint64_t address) {
    const std::vector<uint8_t> head = object(address, layout_.ascii_text, text_type_);
    const unsigned bits_of_interned = layout_.is_free_threaded && layout_.since(14) ? 8 : 2;
    const uint32_t state = member_of<uint32_t>(head, layout_.text_state) >> bits_of_interned;
    const unsigned width = state & 7;
    const bool is_compact = state & 8, is_ascii = state & 16;
    verify(is_compact && std::has_single_bit(width), "a text is in one piece");
    const uint64_t more_words = is_ascii ? 0 : layout_.since(12) ? 2 : 3;
    const uint64_t length = std::min(member_of(head, layout_.text_length), longest_text);
    const std::vector<uint8_t> characters =
        memory_.bytes(address + layout_.ascii_text + more_words * sizeof(uint64_t), length * width);

    Text text{{}, member_of(head, layout_.text_hash())};
    for (Cursor cursor(characters, std::endian::little); !cursor.at_end();)
        append_character(text.utf8, width == 1   ? cursor.u8()
                                    : width == 2 ? cursor.u16()
                                                 : cursor.u32());
    return text;
}

CodeObject Objects::code(const CodeIdentity& identity) {
    const uint32_t size = std::max({layout_.instructions, layout_.line_table, layout_.file,
                                    layout_.name, layout_.qualified_name}) +
                          (layout_.since(11) ? 0 : sizeof(uint64_t));
    const std::vector<uint8_t> code = object(identity.address, size, code_type_);
    const uint64_t name_at = member_of(code, layout_.name);
    const Text name = text(name_at);
    verify(member_of(code, layout_.file) == identity.file && name.hash == identity.hash_of_name,
           "a function has lived until it is named");

    const uint64_t table = member_of(code, layout_.line_table);
    const auto first_line = member_of<int32_t>(code, layout_.first_line);
    CodeObject read{
        .name = name.utf8,
        .file = text(identity.file).utf8,
        .first_line = uint32_t(std::max(first_line, 0)),
        .lines = {layout_.minor, memory_.bytes(table + layout_.bytes, size_of_bytes(table)),
                  first_line},
        // From 3.13 on, a frame under each __init__ checks what that returns.
        .is_bookkeeping = name_at == identity.file && name.utf8 == "__init__"};
    if (!layout_.since(11)) {
        const uint64_t instructions = member_of(code, layout_.instructions);
        read.instructions = instructions + layout_.bytes;
        read.size = size_of_bytes(instructions);
        return read;
    }
    read.instructions = identity.address + layout_.instructions;
    read.size = 2 * member_of(code, layout_.item_count);
    verify(read.size <= largest_code, "a function has a likely size");
    // Whoever renames generated code seldom renames it twice.
    if (const uint64_t qualified_at = member_of(code, layout_.qualified_name);
        qualified_at != name_at)
        if (Text qualified = text(qualified_at); qualified.utf8.ends_with(read.name))
            read.name = std::move(qualified.utf8);
    return read;
}

// An array of pointers, after their number.
std::vector<uint64_t> Objects::instruction_copies(uint64_t code) const {
    constexpr uint64_t most_copies = 1024;
    if (!layout_.instruction_copies) return {};
    const uint64_t array = memory_.word(code + layout_.instruction_copies);
    const std::vector<uint8_t> pointers = memory_.bytes(
        array + sizeof(uint64_t), std::min(memory_.word(array), most_copies) * sizeof(uint64_t));
    std::vector<uint64_t> copies;
    for (Cursor cursor(pointers, std::endian::little); !cursor.at_end();)
        if (const uint64_t copy = cursor.u64()) copies.push_back(copy);
    return copies;
}

} // namespace perfplug::python
