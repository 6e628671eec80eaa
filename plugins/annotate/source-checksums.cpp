// SPDX-License-Identifier: MIT
#include "plugins/annotate/source-checksums.h"

#include <absl/strings/str_replace.h>
#include <elfutils/libdw.h>

#include <filesystem>

#include "common/base/text.h"
#include "common/elf/elf-file.h"
#include "common/elf/encoded-values.h"

namespace perfplug {
namespace {

// A folder or a file in the header of a line table (DWARF 5, section 6.2.4).
struct PathEntry {
    std::string_view path;
    uint64_t folder = 0;
    Bytes md5;
};

class LineHeader {
public:
    LineHeader(const ElfView& elf, Cursor fields, size_t offset_size)
        : elf_(elf), fields_(fields), offset_size_(offset_size) {
        constexpr size_t sizes_of_addresses = 2, line_settings = 5;
        fields_.skip(sizes_of_addresses + offset_size + line_settings);
        fields_.skip(fields_.u8() - 1U); // the opcodes' lengths
        folders_ = read_entries();
        files_ = read_entries();
    }

    const std::vector<PathEntry>& files() const { return files_; }

    // The first folder is the one that the others may be relative to.
    std::filesystem::path path_of(const PathEntry& file) const {
        if (file.folder >= folders_.size()) throw OutOfBounds();
        const std::filesystem::path base(file.folder ? folders_[0].path : "");
        return (base / folders_[file.folder].path / file.path).lexically_normal();
    }

private:
    std::string_view text_in(std::string_view section) {
        return Cursor(elf_.contents_of(section), elf_.order(), fields_.word(offset_size_))
            .terminated_text();
    }

    PathEntry read_entry(std::span<const std::pair<uint64_t, uint64_t>> format) {
        PathEntry entry;
        for (const auto& [content, form] : format) {
            PathEntry value;
            switch (form) {
            case DW_FORM_string: value.path = fields_.terminated_text(); break;
            case DW_FORM_strp: value.path = text_in(".debug_str"); break;
            case DW_FORM_line_strp: value.path = text_in(".debug_line_str"); break;
            case DW_FORM_udata: value.folder = read_uleb128(fields_); break;
            case DW_FORM_data1: value.folder = fields_.u8(); break;
            case DW_FORM_data2: value.folder = fields_.u16(); break;
            case DW_FORM_data16: value.md5 = fields_.take(sizeof(Md5)); break;
            default: throw OutOfBounds();
            }
            if (content == DW_LNCT_path) entry.path = value.path;
            if (content == DW_LNCT_directory_index) entry.folder = value.folder;
            if (content == DW_LNCT_MD5) entry.md5 = value.md5;
        }
        return entry;
    }

    std::vector<PathEntry> read_entries() {
        std::vector<std::pair<uint64_t, uint64_t>> format(fields_.u8());
        for (auto& [content, form] : format) {
            content = read_uleb128(fields_);
            form = read_uleb128(fields_);
        }
        std::vector<PathEntry> entries;
        for (uint64_t count = read_uleb128(fields_); count && !format.empty(); --count)
            entries.push_back(read_entry(format));
        return entries;
    }

    const ElfView& elf_;
    Cursor fields_;
    size_t offset_size_;
    std::vector<PathEntry> folders_, files_;
};

} // namespace

void SourceChecksums::add(const Host& host, const perfplug_binary& binary,
                          std::string_view path) try {
    Dwarf* dwarf = host.dwarf(binary);
    if (!dwarf) return;
    const ElfView elf(dwarf_getelf(dwarf));
    const std::filesystem::path wanted = std::filesystem::path(path).lexically_normal();
    const std::string name = wanted.filename();
    for (Cursor tables(elf.contents_of(".debug_line"), elf.order()); !tables.at_end();) {
        const uint32_t length = tables.u32();
        const bool is_wide = length == UINT32_MAX;
        Cursor table(tables.take(is_wide ? tables.u64() : length), elf.order());
        if (table.u16() != 5) continue;
        const LineHeader header(elf, table, is_wide ? 8 : 4);
        for (const PathEntry& file : header.files())
            if (!file.md5.empty() && file.path.ends_with(name) && header.path_of(file) == wanted)
                std::ranges::copy(file.md5, sums_.emplace_back().begin());
    }
} catch (const OutOfBounds&) {
    // The tables before the damage count.
}

bool SourceChecksums::fit(std::string_view content) const {
    if (const auto bare = without_byte_order_mark(content); bare != content && fit(bare))
        return true;
    const std::string plain =
        absl::StrReplaceAll({content.data(), content.size()}, {{"\r\n", "\n"}});
    const std::string forms[] = {std::string(content), plain,
                                 absl::StrReplaceAll(plain, {{"\n", "\r\n"}})};
    return std::ranges::any_of(
        forms, [&](const std::string& form) { return std::ranges::count(sums_, md5_of(form)); });
}

} // namespace perfplug
