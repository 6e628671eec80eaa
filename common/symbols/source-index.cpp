// SPDX-License-Identifier: MIT
#include "common/symbols/source-index.h"

#include <dwarf.h>

#include <map>

#include "common/symbols/split-dwarf.h"

namespace perfplug {
namespace {

using Range = SourceIndex::Range;

constexpr uint32_t no_scope = UINT32_MAX;
constexpr int deepest_nesting = 1000;

// Linkers leave the DWARF of discarded code in place, with its address set to 0 or 1.
constexpr uint64_t highest_tombstone = 1;

std::vector<AddressRange> ranges_of(Dwarf_Die& die) {
    std::vector<AddressRange> ranges;
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
        ranges.push_back({start, end});
    return ranges;
}

bool add_ranges(std::vector<Range>& ranges, const std::vector<AddressRange>& code, size_t owner) {
    const size_t before = ranges.size();
    for (const auto [start, end] : code)
        if (start > highest_tombstone && start < end)
            ranges.push_back({start, end, uint32_t(owner)});
    return ranges.size() > before;
}

uint64_t end_of_discarded(const std::vector<AddressRange>& function) {
    return !function.empty() && function[0].start <= highest_tombstone ? function[0].end : 0;
}

// The first of the attributes that a DIE, or the one that it is an instance of, has.
const char* text_attribute(Dwarf_Die& die, std::initializer_list<unsigned> names) {
    Dwarf_Attribute attribute;
    for (const unsigned name : names)
        if (dwarf_attr_integrate(&die, name, &attribute)) return dwarf_formstring(&attribute);
    return nullptr;
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &number) != 0) return std::nullopt;
    return number;
}

// dwarf_attr_integrate() would have libdw open the .dwo file itself, even if that were a FIFO.
const char* own_text_attribute(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(&die, name, &attribute));
}

std::unique_ptr<SplitUnit> split_unit_of(Dwarf_Die root, SplitDwarf& split_dwarf) {
    const char* name = own_text_attribute(root, DW_AT_dwo_name);
    if (!name) name = own_text_attribute(root, DW_AT_GNU_dwo_name);
    const char* folder = own_text_attribute(root, DW_AT_comp_dir);
    return name ? split_dwarf.find(root, name, folder ? folder : "") : nullptr;
}

} // namespace

class SourceIndex::Unit {
public:
    Unit(const Dwarf_Die& root, SplitDwarf& split_dwarf)
        : root_(root), split_(split_unit_of(root, split_dwarf)) {
        std::vector<Range> ranges;
        Dwarf_Die tree = split_ ? split_->root() : root;
        add_children(tree, no_scope, ranges, 0);
        ranges_ = NestedRanges(std::move(ranges));
    }

    uint64_t memory() {
        constexpr uint64_t for_unit = 4096, for_row = 48; // in libdw
        Dwarf_Lines* lines = nullptr;
        size_t rows = 0;
        if (dwarf_getsrclines(&root_, &lines, &rows) != 0) rows = 0;
        return for_unit + rows * for_row + scopes_.size() * sizeof(Scope) +
               ranges_.all().size_bytes();
    }

    std::vector<SourceFunction> functions_at(uint64_t address) {
        SourceFunction place = line_at(address);
        const Range* range = ranges_.find(address);
        if (!range) return std::vector(place.file ? 1 : 0, place);
        std::vector<SourceFunction> functions;
        for (uint32_t index = range->owner; index != no_scope; index = scopes_[index].caller) {
            Dwarf_Die& die = scopes_[index].die;
            place.linkage_name =
                text_attribute(die, {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name});
            functions.push_back(place);
            place = call_site_of(die);
        }
        return functions;
    }

private:
    // A function's code, or an inlined copy of it.
    struct Scope {
        Dwarf_Die die;
        uint32_t caller;
    };

    void add_children(Dwarf_Die& parent, uint32_t scope, std::vector<Range>& ranges, int depth) {
        Dwarf_Die die;
        if (depth > deepest_nesting || dwarf_child(&parent, &die) != 0) return;
        do {
            // A damaged sibling link could lead back into a subtree, again at every level.
            if (std::exchange(last_seen_, std::max(last_seen_, die.addr)) >= die.addr) return;
            const int tag = dwarf_tag(&die);
            const bool is_function = tag == DW_TAG_subprogram;
            // What was inlined into discarded code seems to lie at low addresses.
            const bool is_inlined = tag == DW_TAG_inlined_subroutine && scope != no_scope;
            const uint32_t caller = is_function ? no_scope : scope;
            uint32_t inner = caller;
            std::vector<AddressRange> code;
            if (is_function || is_inlined) code = split_ ? split_->ranges_of(die) : ranges_of(die);
            if (add_ranges(ranges, code, scopes_.size())) {
                inner = scopes_.size();
                scopes_.push_back({die, caller});
            } else if (is_function) {
                discarded_end_ = std::max(discarded_end_, end_of_discarded(code));
            }
            add_children(die, inner, ranges, depth + 1);
        } while (dwarf_siblingof(&die, &die) == 0);
    }

    SourceFunction line_at(uint64_t address) {
        // libdw sorts the rows of discarded code in among the others, and can't tell them apart.
        if (address < discarded_end_) return {};
        Dwarf_Line* row = dwarf_getsrc_die(&root_, address);
        int line = 0;
        if (!row || dwarf_lineno(row, &line) != 0) return {};
        return {.file = full_path(dwarf_linesrc(row, nullptr, nullptr)), .line = uint32_t(line)};
    }

    SourceFunction call_site_of(Dwarf_Die& inlined) {
        const auto file = number_attribute(inlined, DW_AT_call_file);
        Dwarf_Files* files = nullptr;
        if (!file || dwarf_getsrcfiles(&root_, &files, nullptr) != 0) return {};
        return {.file = full_path(dwarf_filesrc(files, *file, nullptr, nullptr)),
                .line = uint32_t(number_attribute(inlined, DW_AT_call_line).value_or(0))};
    }

    // libdw leaves a path relative if its folder is.
    const char* full_path(const char* path) {
        if (!path || path[0] == '/') return path;
        const char* folder = own_text_attribute(root_, DW_AT_comp_dir);
        if (!folder || std::string_view(path).starts_with(folder)) return path;
        std::string& full = full_paths_[path];
        if (full.empty()) full = std::string(folder) + '/' + path;
        return full.c_str();
    }

    Dwarf_Die root_;
    std::unique_ptr<SplitUnit> split_;
    void* last_seen_ = nullptr;
    uint64_t discarded_end_ = 0;
    std::vector<Scope> scopes_;
    NestedRanges<Range> ranges_;
    std::map<const char*, std::string> full_paths_;
};

SourceIndex::SourceIndex(Dwarf* dwarf, SplitDwarf& split_dwarf,
                         std::function<void(uint64_t)> charge)
    : split_dwarf_(split_dwarf), charge_(std::move(charge)) {
    std::vector<Range> ranges;
    Dwarf_Die root;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0;)
        if (root.addr && add_ranges(ranges, ranges_of(root), roots_.size())) roots_.push_back(root);
    if (roots_.empty() && dwarf) jit_lines_ = read_jit_lines(ElfView(dwarf_getelf(dwarf)));
    // Every unit that had a copy of an inline function claims it, and the linker kept the first.
    std::ranges::reverse(ranges);
    ranges_ = NestedRanges(std::move(ranges));
    units_.resize(roots_.size());
}

SourceIndex::~SourceIndex() = default;

std::vector<SourceFunction> SourceIndex::functions_at(uint64_t address) {
    if (const auto after = std::ranges::upper_bound(jit_lines_, address, {}, &JitLine::address);
        after != jit_lines_.begin() && after[-1].file)
        return {{.file = after[-1].file, .line = after[-1].line}};
    const Range* range = ranges_.find(address);
    if (!range) return {};
    std::unique_ptr<Unit>& unit = units_[range->owner];
    if (!unit) {
        unit = std::make_unique<Unit>(roots_[range->owner], split_dwarf_);
        charge_(unit->memory());
    }
    return unit->functions_at(address);
}

} // namespace perfplug
