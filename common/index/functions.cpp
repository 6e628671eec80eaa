// SPDX-License-Identifier: MIT
#include "common/index/functions.h"

#include <utility>

#include "common/base/sorted.h"
#include "common/index/discovery.h"

namespace perfplug {
namespace {

void sort_by_start(std::vector<Function>& functions) {
    if (!std::ranges::is_sorted(functions, {}, &Function::start))
        std::ranges::stable_sort(functions, {}, &Function::start);
    drop_repeats(functions, &Function::start);
}

} // namespace

std::vector<ElfSymbol> fullest_symbols(const ElfView& elf, const ElfView* debug) {
    const ElfView& file = debug && debug->section_of_type(SHT_SYMTAB) ? *debug : elf;
    if (file.type() == ET_REL) return placed_symbols(file);
    return file.symbols_in(file.section_of_type(SHT_SYMTAB) ? SHT_SYMTAB : SHT_DYNSYM);
}

Functions::Functions(const Arch& arch, const ElfView& elf, const ElfView* debug, const Cfi& cfi,
                     const FunctionTable* table)
    : arch_(arch), elf_(elf), debug_(debug), cfi_(cfi), table_(table) {}

Functions::List::List(std::vector<Function> found, bool is_complete)
    : functions(std::move(found)), is_complete(is_complete) {
    sort_by_start(functions);
    index = decltype(index)(functions);
    memos = decltype(memos)(functions.size());
}

const Function* Functions::List::at(uint64_t address) const {
    const size_t count = count_up_to(address);
    return count && functions[count - 1].contains(address) ? &functions[count - 1] : nullptr;
}

const Functions::List& Functions::stub_list() const {
    return stubs_.get([&] {
        std::vector<Function> found;
        for (const Stub& stub : arch_.decoder.find_stubs(elf_))
            found.push_back({stub.start, stub.end, PERFPLUG_FROM_STUB, stub.slot});
        return List(std::move(found));
    });
}

const Functions::List& Functions::described() const {
    return described_.get([&] {
        std::vector<Function> found;
        if (table_)
            for (const TabledFunction& function : table_->functions())
                found.push_back({function.start, function.end, PERFPLUG_FROM_RUNTIME});
        found.reserve(found.size() + cfi_.eh_frame().entries().size());
        for (const FrameEntry& entry : cfi_.eh_frame().entries())
            found.push_back({entry.start, entry.end, PERFPLUG_FROM_CFI});
        return List(std::move(found));
    });
}

const std::vector<ElfSymbol>& Functions::symbols() const {
    return symbols_.get([&] {
        std::vector<ElfSymbol> symbols = fullest_symbols(elf_, debug_);
        std::erase_if(symbols, [](const ElfSymbol& symbol) {
            return (symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC) ||
                   symbol.section == SHN_UNDEF;
        });
        for (ElfSymbol& symbol : symbols) symbol.value = arch_.abi.entry_point(elf_, symbol.value);
        return symbols;
    });
}

const Functions::List& Functions::named() const {
    return named_.get([&] {
        std::vector<Function> found;
        for (const ElfSymbol& symbol : symbols())
            if (symbol.size && !described().at(symbol.value) && !stub_list().at(symbol.value))
                found.push_back({symbol.value, symbol.value + symbol.size, PERFPLUG_FROM_SYMBOL});
        return List(std::move(found));
    });
}

// Only where the instructions can also tell what such a function does to the stack.
const Functions::List& Functions::discovered() const {
    return discovered_.get([&] {
        if (!arch_.decoder.stack_effects || elf_.type() == ET_REL) return List({}, false);
        std::vector<Function> known;
        for (const List* list : {&named(), &stub_list(), &described()}) {
            const auto added =
                known.insert(known.end(), list->functions.begin(), list->functions.end());
            std::ranges::inplace_merge(known, added, {}, &Function::start);
        }
        drop_repeats(known, &Function::start);
        std::vector<uint64_t> starts{elf_.entry()};
        for (const ElfSymbol& symbol : symbols())
            if (!symbol.size) starts.push_back(symbol.value);
        auto found = discover_functions(arch_, elf_, known, std::move(starts));
        return found ? List(std::move(*found)) : List({}, false);
    });
}

// Between two described functions. Knowing that spares reading symbols and the other code.
bool Functions::is_padding(uint64_t address) const {
    constexpr uint64_t widest_alignment = 64;
    const std::vector<Function>& functions = described().functions;
    const size_t next = described().count_up_to(address);
    if (next == 0 || next == functions.size()) return false;
    const uint64_t start = functions[next - 1].end, size = functions[next].start - start;
    const Bytes bytes = elf_.bytes_at(start);
    if (size > std::min<uint64_t>(widest_alignment, bytes.size())) return false;
    std::vector<Instruction> between;
    arch_.decoder.decode({bytes.first(size), start, elf_.order()}, between);
    return std::ranges::all_of(between, &Instruction::is_padding);
}

bool Functions::may_have_missed(uint64_t address) const {
    return !is_padding(address) && !discovered().is_complete;
}

const Function* Functions::at(uint64_t address) const {
    if (const auto all = stubs();
        !all.empty() && address >= all.front().start && address < all.back().end)
        if (const Function* stub = stub_list().at(address)) return stub;
    const Function* function = described().at(address);
    if (function || is_padding(address)) return function;
    function = named().at(address);
    return function ? function : discovered().at(address);
}

std::vector<const Function*> Functions::all() const {
    std::vector<const Function*> all;
    for (const List* list : {&stub_list(), &described(), &named(), &discovered()})
        for (const Function& function : list->functions) all.push_back(&function);
    return all;
}

const FunctionMemos& Functions::memos_of(const Function& function) const {
    const List& list = function.is_stub()                        ? stub_list()
                       : function.source == PERFPLUG_FROM_SYMBOL ? named()
                       : function.source == PERFPLUG_FROM_CODE   ? discovered()
                                                                 : described();
    return list.memos[&function - list.functions.data()].get([] { return FunctionMemos(); });
}

} // namespace perfplug
