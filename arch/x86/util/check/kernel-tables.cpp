// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/kernel-tables.h"

namespace perfplug::x86::validator {
namespace {

// In vmlinux a table may be part of a larger section, between two symbols.
std::optional<check::Region> find_table(const check::Image& image, std::string_view name) {
    for (const check::Region& region : image.regions())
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
    return check::Region{start, bytes.first(size)};
}

} // namespace

// Every table's entries start with the 32-bit distance to an instruction.
struct KernelTables::TableRow {
    uint64_t address = 0;
    Bytes bytes;

    template <std::integral T>
    T field(size_t offset) const {
        return load<T>(&bytes[offset], std::endian::little);
    }
    uint64_t site() const { return address + field<int32_t>(0); }
    uint64_t target() const { return address + sizeof(int32_t) + field<int32_t>(sizeof(int32_t)); }
};

// The size of an entry depends on the kernel's version, which an object doesn't state. So take the
// first size under which every entry points at code.
std::vector<KernelTables::TableRow> KernelTables::entries(std::string_view name,
                                                          std::initializer_list<size_t> sizes,
                                                          Fits fits) const {
    const std::optional<check::Region> region = find_table(image_, name);
    if (!region) return {};
    const auto is_sound = [&](const TableRow& entry) {
        return (image_.is_code(entry.site()) || image_.is_code(entry.site() - 1)) &&
               (!fits || fits(image_, entry));
    };
    for (const size_t size : sizes) {
        if (region->bytes.size() % size != 0) continue;
        std::vector<TableRow> result;
        for (size_t offset = 0; offset < region->bytes.size(); offset += size)
            result.push_back({region->start + offset, region->bytes.subspan(offset, size)});
        if (std::ranges::all_of(result, is_sound)) return result;
    }
    return {}; // what only this table leads to is then counted as unreached
}

KernelTables::KernelTables(const check::Image& image, check::CheckedFunctions& functions)
    : image_(image) {
    if (!image.is_kernel()) return;
    read_alternatives();
    read_bugs();
    read_annotations();
    read_unwind_hints();

    // instruction, fixup [, type]
    const Fits leads_to_code = [](const check::Image& code, const TableRow& entry) {
        return code.is_code(entry.target());
    };
    for (const TableRow& entry : entries("__ex_table", {12, 8}, leads_to_code))
        sites_[entry.site()].fixup = entry.target();
    // instruction, target, key:64
    for (const TableRow& entry : entries("__jump_table", {16}, leads_to_code))
        sites_[entry.site()].jump_target = entry.target();

    exempt_non_standard(functions);
}

void KernelTables::exempt_non_standard(check::CheckedFunctions& functions) const {
    constexpr std::string_view non_standard = ".discard.func_stack_frame_non_standard";
    const auto exempt = [&](uint64_t address) {
        if (const check::CheckedFunction* function = functions.at(address))
            functions.edit(*function).exemption = check::Doubt::non_standard;
    };
    // Thunks juggle return addresses by design, and vmlinux has lost the hints that say so.
    for (const check::CheckedFunction& function : functions.all())
        if (function.name.starts_with("srso_") && function.name.ends_with("_ret"))
            exempt(function.start);
    // C puts pointers there, and assembly, in some versions, distances.
    for (const check::Region& region : image_.regions()) {
        if (region.section->name != non_standard) continue;
        for (size_t offset = 0; offset + sizeof(int32_t) <= region.bytes.size();) {
            const TableRow entry{region.start + offset, region.bytes.subspan(offset)};
            const uint64_t pointer = image_.pointer_at(entry.address).value_or(0);
            const bool is_pointer = functions.at(pointer) != nullptr;
            exempt(is_pointer ? pointer : entry.site());
            offset += is_pointer ? sizeof pointer : sizeof(int32_t);
        }
    }
}

// original, replacement, feature:16 or 32, their two lengths [, padding length before 5.13]
void KernelTables::read_alternatives() {
    constexpr size_t size_with_flags = 14;
    for (const TableRow& entry : entries(".altinstructions", {12, size_with_flags, 13})) {
        const size_t lengths = entry.bytes.size() == size_with_flags ? 12 : 10;
        const uint64_t start = entry.target();
        sites_[entry.site()].replacements.push_back({start,
                                                     start + entry.field<uint8_t>(lengths + 1),
                                                     entry.site() + entry.field<uint8_t>(lengths)});
    }
}

// instruction [, format] [, file, line:16], flags:16
void KernelTables::read_bugs() {
    constexpr uint16_t warning_flag = 1;
    constexpr size_t terse_size = 8;
    for (const TableRow& entry : entries("__bug_table", {12, terse_size, 16})) {
        const size_t size = entry.bytes.size();
        const size_t flags = size == terse_size ? sizeof(int32_t) : size - sizeof(uint16_t);
        if (entry.field<uint16_t>(flags) & warning_flag) sites_[entry.site()].is_warning = true;
    }
}

void KernelTables::read_annotations() {
    for (const TableRow& entry : entries(".discard.reachable", {4}))
        sites_[entry.site()].follows_live = true;
    for (const TableRow& entry : entries(".discard.unreachable", {4}))
        sites_[entry.site()].follows_dead = true;
    for (const TableRow& entry : entries(".discard.ignore_alts", {4}))
        sites_[entry.site()].replacements.clear();

    // From 6.14 they share a section: instruction, type:32
    constexpr uint32_t ignore_alternatives = 6, reachable = 8;
    for (const TableRow& entry : entries(".discard.annotate_insn", {8})) {
        const auto type = entry.field<uint32_t>(sizeof(int32_t));
        if (type == ignore_alternatives) sites_[entry.site()].replacements.clear();
        if (type == reachable) sites_[entry.site()].is_warning = true;
    }
}

// instruction, offset:16, register:8, type:8, signal:8
// The types have been renumbered twice, so this goes by the register where it can. Of the types
// without one, RESTORE has always been the highest and SAVE the next.
void KernelTables::read_unwind_hints() {
    constexpr size_t offset_at = 4, register_at = 6, type_at = 7;
    constexpr uint8_t orc_none = 0, orc_rbp = 4, orc_rsp = 5, lowest_restore = 5;
    constexpr int16_t return_address_size = 8, frame_size = 16;
    using Kind = UnwindHint::Kind;

    const std::vector<TableRow> hints = entries(".discard.unwind_hints", {12, 8});
    uint8_t restore = lowest_restore;
    for (const TableRow& entry : hints) restore = std::max(restore, entry.field<uint8_t>(type_at));

    for (const TableRow& entry : hints) {
        const auto offset = entry.field<int16_t>(offset_at);
        const auto base = entry.field<uint8_t>(register_at), type = entry.field<uint8_t>(type_at);
        UnwindHint hint{Kind::not_a_call_frame};
        if (base == orc_rsp && offset >= return_address_size)
            hint = {Kind::depth, uint64_t(offset)};
        if (base == orc_rbp && offset == frame_size) hint.kind = Kind::frame;
        if (base == orc_none && type == restore) hint.kind = Kind::restore;
        if (base == orc_none && type == restore - 1) hint.kind = Kind::save;
        sites_[entry.site()].hint = hint;
    }
}

} // namespace perfplug::x86::validator
