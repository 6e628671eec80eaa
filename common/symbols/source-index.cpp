// SPDX-License-Identifier: MIT
#include "common/symbols/source-index.h"

#include <dwarf.h>

#include <map>

#include "common/base/file.h"

namespace perfplug {
namespace {

using Range = SourceIndex::Range;

constexpr uint32_t no_scope = UINT32_MAX;
constexpr int deepest_nesting = 1000;

// Linkers leave the DWARF of discarded code in place, with its address set to 0 or 1.
constexpr uint64_t highest_tombstone = 1;

bool add_ranges(std::vector<Range>& ranges, Dwarf_Die& die, size_t owner) {
    const size_t before = ranges.size();
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
        if (start > highest_tombstone && start < end)
            ranges.push_back({start, end, uint32_t(owner)});
    return ranges.size() > before;
}

uint64_t end_of_discarded(Dwarf_Die& function) {
    Dwarf_Addr base = 0, start = 0, end = 0;
    return dwarf_ranges(&function, 0, &base, &start, &end) > 0 && start <= highest_tombstone ? end
                                                                                             : 0;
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

std::string in_build_folder(Dwarf_Die& root, const char* path) {
    const char* folder = path[0] == '/' ? nullptr : text_attribute(root, {DW_AT_comp_dir});
    return folder ? std::string(folder) + '/' + path : path;
}

// With -gsplit-dwarf the tree is in a .dwo file. libdw would wait for ever if that were a FIFO.
Dwarf_Die tree_of(Dwarf_Die root) {
    const char* name = text_attribute(root, {DW_AT_dwo_name, DW_AT_GNU_dwo_name});
    Dwarf_Die split{};
    if (name && is_regular_file(in_build_folder(root, name)))
        dwarf_cu_info(root.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    return split.addr ? split : root;
}

} // namespace

class SourceIndex::Unit {
public:
    explicit Unit(const Dwarf_Die& root) : root_(root) {
        std::vector<Range> ranges;
        Dwarf_Die tree = tree_of(root);
        add_children(tree, no_scope, ranges, 0);
        ranges_ = NestedRanges(std::move(ranges));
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
            if ((is_function || is_inlined) && add_ranges(ranges, die, scopes_.size())) {
                inner = scopes_.size();
                scopes_.push_back({die, caller});
            } else if (is_function) {
                discarded_end_ = std::max(discarded_end_, end_of_discarded(die));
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
        const char* folder = text_attribute(root_, {DW_AT_comp_dir});
        if (!folder || std::string_view(path).starts_with(folder)) return path;
        std::string& full = full_paths_[path];
        if (full.empty()) full = in_build_folder(root_, path);
        return full.c_str();
    }

    Dwarf_Die root_;
    void* last_seen_ = nullptr;
    uint64_t discarded_end_ = 0;
    std::vector<Scope> scopes_;
    NestedRanges<Range> ranges_;
    std::map<const char*, std::string> full_paths_;
};

SourceIndex::SourceIndex(Dwarf* dwarf) {
    std::vector<Range> ranges;
    Dwarf_Die root;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0;)
        if (root.addr && add_ranges(ranges, root, roots_.size())) roots_.push_back(root);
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
    if (!unit) unit = std::make_unique<Unit>(roots_[range->owner]);
    return unit->functions_at(address);
}

} // namespace perfplug
