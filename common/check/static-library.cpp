// SPDX-License-Identifier: MIT
#include "common/check/static-library.h"

#include <ar.h>

#include <climits>

#include "common/base/text.h"

namespace perfplug::check {
namespace {

constexpr std::string_view thin_magic = "!<thin>\n", bsd_name = "#1/", name_table = "//";

uint64_t number(std::string_view field) {
    const std::optional<uint64_t> value = parse_number<uint64_t>(trim(field));
    if (!value) fail("a member has a bad header");
    return *value;
}

// "name/", or "/123" for the line at that offset of the table of long names.
std::string_view gnu_name(std::string_view field, std::string_view long_names) {
    if (field.starts_with('/')) {
        const uint64_t offset = number(field.substr(1, field.find_first_of(": ") - 1));
        if (offset >= long_names.size()) fail("a member has a bad name");
        field = long_names.substr(offset, PATH_MAX);
        field = field.substr(0, field.find('\n'));
    }
    return field.substr(0, field.size() - field.ends_with('/'));
}

} // namespace

bool is_archive(Bytes start) {
    return text_of(start).starts_with(ARMAG) || text_of(start).starts_with(thin_magic);
}

std::vector<LibraryMember> read_archive(Bytes archive) {
    Cursor cursor(archive, std::endian::native);
    const bool is_thin = text_of(cursor.take(SARMAG)) == thin_magic;
    std::string_view long_names;
    std::vector<LibraryMember> members;
    while (!cursor.at_end()) {
        ar_hdr header{};
        std::memcpy(&header, cursor.take(sizeof header).data(), sizeof header);
        const std::string_view field = trim({header.ar_name, sizeof header.ar_name});
        const uint64_t size = number({header.ar_size, sizeof header.ar_size});
        const bool is_index = field == "/" || field == "/SYM64/";
        if (is_thin && !is_index && field != name_table) {
            members.push_back({std::string(gnu_name(field, long_names)), {}, true});
            continue;
        }

        Cursor body(cursor.take(size), cursor.order());
        if (size % 2 != 0 && !cursor.at_end()) cursor.skip(1);
        if (field == name_table) long_names = text_of(body.rest());
        if (field == name_table || is_index) continue;
        const std::string_view name = field.starts_with(bsd_name)
                                          ? body.padded_text(number(field.substr(bsd_name.size())))
                                          : gnu_name(field, long_names);
        if (!name.starts_with("__.SYMDEF")) members.push_back({std::string(name), body.rest()});
    }
    return members;
}

} // namespace perfplug::check
