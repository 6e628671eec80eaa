// SPDX-License-Identifier: MIT
#include "common/index/functions.h"

#include <utility>

#include "common/base/sorted.h"
#include "common/elf/frame-entries.h"
#include "common/index/discovery.h"

namespace perfplug {
namespace {

void sort_by_start(std::vector<Function>& functions) {
    std::ranges::stable_sort(functions, {}, &Function::start);
    drop_repeats(functions, &Function::start);
}

} // namespace

std::vector<ElfSymbol> fullest_symbols(const ElfView& elf, const ElfView* debug) {
    const ElfView& file = debug && debug->section_of_type(SHT_SYMTAB) ? *debug : elf;
    const Section* table = file.section_of_type(SHT_SYMTAB);
    if (!table) table = file.section_of_type(SHT_DYNSYM);
    return table ? file.symbols(*table) : std::vector<ElfSymbol>();
}

Functions::Functions(const Arch& arch, const ElfView& elf, const ElfView* debug,
                     const FunctionTable* table)
    : arch_(arch), elf_(elf), debug_(debug) {
    if (table)
        for (const TabledFunction& function : table->functions())
            described_.push_back({function.start, function.end});
    for (const Stub& stub : arch.decoder.find_stubs(elf))
        stubs_.push_back({stub.start, stub.end, true, stub.slot});
    if (const Section* eh_frame = elf.section(".eh_frame"))
        for (const FrameEntry& entry : read_frame_entries(elf, *eh_frame))
            described_.push_back({entry.start, entry.end});
    sort_by_start(stubs_);
    sort_by_start(described_);
    described_index_ = decltype(described_index_)(described_);
}

const Function* Functions::described_at(uint64_t address) const {
    const size_t count = described_index_.count_up_to(described_, address);
    return count && described_[count - 1].contains(address) ? &described_[count - 1] : nullptr;
}

const std::vector<ElfSymbol>& Functions::symbols() {
    if (symbols_) return *symbols_;
    std::vector<ElfSymbol>& symbols = symbols_.emplace(fullest_symbols(elf_, debug_));
    std::erase_if(symbols, [](const ElfSymbol& symbol) {
        return (symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC) ||
               symbol.section == SHN_UNDEF;
    });
    for (ElfSymbol& symbol : symbols) symbol.value = arch_.abi.entry_point(elf_, symbol.value);
    return symbols;
}

const std::vector<Function>& Functions::named() {
    if (named_) return *named_;
    std::vector<Function>& named = named_.emplace();
    for (const ElfSymbol& symbol : symbols())
        if (symbol.size && !described_at(symbol.value) && !function_at(stubs_, symbol.value))
            named.push_back({symbol.value, symbol.value + symbol.size});
    sort_by_start(named);
    return named;
}

// Only where the instructions can also tell what such a function does to the stack.
const std::vector<Function>& Functions::discovered() {
    if (discovered_) return *discovered_;
    if (!arch_.decoder.stack_effects || elf_.type() == ET_REL) return discovered_.emplace();
    std::vector<Function> known = named();
    known.insert(known.end(), stubs_.begin(), stubs_.end());
    known.insert(known.end(), described_.begin(), described_.end());
    sort_by_start(known);
    std::vector<uint64_t> starts{elf_.entry()};
    for (const ElfSymbol& symbol : symbols())
        if (!symbol.size) starts.push_back(symbol.value);
    discovered_ = discover_functions(arch_, elf_, known, std::move(starts));
    has_discovered_all_ = discovered_.has_value();
    return discovered_ ? *discovered_ : discovered_.emplace();
}

bool Functions::are_all_known() {
    discovered();
    return has_discovered_all_;
}

const Function* Functions::at(uint64_t address) {
    if (!stubs_.empty() && address >= stubs_.front().start && address < stubs_.back().end)
        if (const Function* stub = function_at(stubs_, address)) return stub;
    if (!last_found_ || !last_found_->contains(address)) last_found_ = described_at(address);
    if (last_found_) return last_found_;
    const Function* function = function_at(named(), address);
    return function ? function : function_at(discovered(), address);
}

std::vector<const Function*> Functions::all() {
    std::vector<const Function*> all;
    for (const auto* functions :
         {&std::as_const(stubs_), &std::as_const(described_), &named(), &discovered()})
        for (const Function& function : *functions) all.push_back(&function);
    return all;
}

} // namespace perfplug
