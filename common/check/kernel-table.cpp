// SPDX-License-Identifier: MIT
#include "common/check/kernel-table.h"

namespace perfplug::check {
namespace {

// In vmlinux a table may be part of a larger section, between two symbols.
std::optional<Region> find_table(const Image& image, std::string_view name) {
    for (const Region& region : image.regions())
        if (region.section->name == name) return region;
    if (image.is_relocatable() || name.starts_with('.')) return std::nullopt;

    const auto address_of = [&](const std::string& symbol) {
        const auto found = std::ranges::find(image.symbols(), symbol, &ElfSymbol::name);
        return found == image.symbols().end() ? 0 : found->value;
    };
    const uint64_t start = address_of(fmt::format("__start_{}", name));
    const uint64_t size = address_of(fmt::format("__stop_{}", name)) - start;
    const Bytes bytes = image.bytes_at(start);
    if (size > bytes.size()) return std::nullopt;
    return Region{start, bytes.first(size)};
}

} // namespace

std::vector<TableRow> read_kernel_table(const Image& image, std::string_view name,
                                        std::initializer_list<size_t> sizes, RowTarget target) {
    const std::optional<Region> region = find_table(image, name);
    if (!region) return {};
    const auto is_sound = [&](const TableRow& row) {
        return (image.is_code(row.site()) || image.is_code(row.site() - 1)) &&
               (target == RowTarget::any || image.is_code(row.target()) ||
                image.is_code(row.target() - 1));
    };
    for (const size_t size : sizes) {
        if (region->bytes.size() % size != 0) continue;
        std::vector<TableRow> rows;
        for (size_t offset = 0; offset < region->bytes.size(); offset += size)
            rows.push_back(
                {region->start + offset, region->bytes.subspan(offset, size), image.elf().order()});
        if (std::ranges::all_of(rows, is_sound)) return rows;
    }
    return {}; // what only this table leads to is then counted as unreached
}

} // namespace perfplug::check
