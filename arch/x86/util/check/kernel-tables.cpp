// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/kernel-tables.h"

#include "common/check/kernel-table.h"

namespace perfplug::x86::validator {

using check::TableRow;

KernelTables::KernelTables(const check::Image& image, check::CheckedFunctions& functions)
    : image_(image) {
    if (!image.is_kernel()) return;
    read_alternatives();
    read_bugs();
    read_annotations();
    read_unwind_hints();

    for (const TableRow& row : read_exception_table(image)) sites_[row.site()].fixup = row.target();
    for (const TableRow& row : read_jump_labels(image))
        sites_[row.site()].jump_target = row.target();

    for (const auto& [address, site] : sites_) may_have_site_.set(address % may_have_site_.size());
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
            const TableRow row{region.start + offset, region.bytes.subspan(offset)};
            const uint64_t pointer = image_.pointer_at(row.address).value_or(0);
            const bool is_pointer = functions.at(pointer) != nullptr;
            exempt(is_pointer ? pointer : row.site());
            offset += is_pointer ? sizeof pointer : sizeof(int32_t);
        }
    }
}

// original, replacement, feature:16 or 32, their two lengths [, padding length before 5.13]
void KernelTables::read_alternatives() {
    constexpr size_t size_with_flags = 14;
    for (const TableRow& row :
         read_kernel_table(image_, ".altinstructions", {12, size_with_flags, 13})) {
        const size_t lengths = row.bytes.size() == size_with_flags ? 12 : 10;
        const uint64_t start = row.target();
        sites_[row.site()].replacements.push_back({start, start + row.field<uint8_t>(lengths + 1),
                                                   row.site() + row.field<uint8_t>(lengths)});
    }
}

// instruction [, format] [, file, line:16], flags:16
void KernelTables::read_bugs() {
    constexpr uint16_t warning_flag = 1;
    constexpr size_t terse_size = 8;
    for (const TableRow& row : read_kernel_table(image_, "__bug_table", {12, terse_size, 16})) {
        const size_t size = row.bytes.size();
        const size_t flags = size == terse_size ? sizeof(int32_t) : size - sizeof(uint16_t);
        if (row.field<uint16_t>(flags) & warning_flag) sites_[row.site()].is_warning = true;
    }
}

void KernelTables::read_annotations() {
    for (const TableRow& row : read_kernel_table(image_, ".discard.reachable", {4}))
        sites_[row.site()].follows_live = true;
    for (const TableRow& row : read_kernel_table(image_, ".discard.unreachable", {4}))
        sites_[row.site()].follows_dead = true;
    for (const TableRow& row : read_kernel_table(image_, ".discard.ignore_alts", {4}))
        sites_[row.site()].replacements.clear();

    // From 6.14 they share a section: instruction, type:32
    constexpr uint32_t ignore_alternatives = 6, reachable = 8;
    for (const TableRow& row : read_kernel_table(image_, ".discard.annotate_insn", {8})) {
        const auto type = row.field<uint32_t>(sizeof(int32_t));
        if (type == ignore_alternatives) sites_[row.site()].replacements.clear();
        if (type == reachable) sites_[row.site()].is_warning = true;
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

    const std::vector<TableRow> hints = read_kernel_table(image_, ".discard.unwind_hints", {12, 8});
    uint8_t restore = lowest_restore;
    for (const TableRow& row : hints) restore = std::max(restore, row.field<uint8_t>(type_at));

    for (const TableRow& row : hints) {
        const auto offset = row.field<int16_t>(offset_at);
        const auto base = row.field<uint8_t>(register_at), type = row.field<uint8_t>(type_at);
        UnwindHint hint{Kind::not_a_call_frame};
        if (base == orc_rsp && offset >= return_address_size) hint = {Kind::depth, offset};
        if (base == orc_rbp && offset == frame_size) hint.kind = Kind::frame;
        if (base == orc_none && type == restore) hint.kind = Kind::restore;
        if (base == orc_none && type == restore - 1) hint.kind = Kind::save;
        sites_[row.site()].hint = hint;
    }
}

} // namespace perfplug::x86::validator
