// SPDX-License-Identifier: MIT
#include "common/symbols/elf-symbols.h"

#include <map>

namespace perfplug {
namespace {

// ARM, arm64 and RISC-V mark each change between code and data with $a, $d, $t or $x.
bool is_mapping_symbol(const ElfView& elf, std::string_view name) {
    if (name.size() < 2 || name[0] != '$') return false;
    if (elf.machine() == EM_RISCV) return name[1] == 'x' || name[1] == 'd';
    return (elf.machine() == EM_ARM || elf.machine() == EM_AARCH64) &&
           std::string_view("adtx").find(name[1]) != name.npos &&
           (name.size() == 2 || name[2] == '.');
}

bool is_visible_label(const ElfSymbol& symbol, const Section& section) {
    const unsigned visibility = GELF_ST_VISIBILITY(symbol.other);
    const auto is_in = [&](std::string_view kind) { return section.name.find(kind) != kind.npos; };
    return symbol.type == STT_NOTYPE && visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
           (is_in("text") || is_in("data"));
}

bool is_name_of_memory(const ElfView& elf, const ElfSymbol& symbol) {
    if (symbol.name.empty() || is_mapping_symbol(elf, symbol.name)) return false;
    if (symbol.section == SHN_ABS || symbol.section >= elf.sections().size()) return false;
    const Section& section = elf.sections()[symbol.section];
    if (!(section.header.sh_flags & SHF_ALLOC)) return false;
    if (elf.type() == ET_REL && section.name != ".text") return false;
    return symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC || symbol.type == STT_OBJECT ||
           is_visible_label(symbol, section);
}

class Collector {
public:
    explicit Collector(const SymbolSources& sources)
        : loaded_(sources.loaded), spelling_(sources.spelling), index_(sources.index) {}

    void add_table(const ElfView& elf, uint32_t type) {
        const Section* table = elf.section_of_type(type);
        if (!table) return;
        for (const ElfSymbol& symbol : elf.symbols(*table)) {
            if (!is_name_of_memory(elf, symbol)) continue;
            const uint64_t start = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC
                                       ? code_address(symbol.value)
                                       : symbol.value;
            symbols_.push_back({start, start + symbol.size, symbol.name.data(), symbol.binding,
                                symbol.type == STT_NOTYPE});
            if (symbol.type == STT_GNU_IFUNC) add_indirect_function(start, symbol.name);
        }
        settle(symbols_, spelling_);
    }

    void add_functions(const FunctionTable& table) {
        for (const TabledFunction& function : table.functions())
            if (!function.name.empty())
                symbols_.push_back(
                    {function.start, function.end, function.name.data(), STB_GLOBAL});
    }

    void add_stubs(std::span<const Function> stubs) {
        if (stubs.empty()) return;
        const auto targets = slot_targets(stubs);
        std::vector<Symbol> named;
        for (const Function& stub : stubs) {
            const std::string_view target = targets.at(stub.slot);
            if (target.empty() || has_own_name(stub)) continue;
            const std::string& name = names_.keep(std::string(target).append(plt_suffix));
            named.push_back({stub.start, stub.end, name.c_str(), STB_GLOBAL});
        }
        symbols_.insert(symbols_.end(), named.begin(), named.end());
    }

    SymbolTable finish() { return SymbolTable(std::move(symbols_), std::move(names_)); }

private:
    // A pointer to a function leads to a descriptor in ppc64's ELFv1, and is odd for Thumb code.
    uint64_t code_address(uint64_t pointer) const {
        if (const uint64_t entry = index_ ? index_->arch().abi.entry_point(loaded_, pointer) : 0)
            return entry;
        return loaded_.machine() == EM_ARM ? pointer & ~uint64_t{1} : pointer;
    }

    // Its stub is named as one in another file would be: not after the resolver or a version.
    void add_indirect_function(uint64_t resolver, std::string_view name) {
        name = name.substr(0, name.find('@'));
        std::string_view& held = indirect_functions_[resolver];
        if (held.empty() || is_better_name(name, held)) held = name;
    }

    std::string_view name_at(uint64_t start) const {
        const auto found = std::ranges::lower_bound(symbols_, start, {}, &Symbol::start);
        return found != symbols_.end() && found->start == start ? found->name : "";
    }

    // powerpc linkers name their stubs, and perf prints those names. mold's NAME$plt is replaced.
    bool has_own_name(const Function& stub) const {
        const std::string_view name = name_at(stub.start);
        return !name.empty() && name.find("$plt") == name.npos;
    }

    // An IRELATIVE relocation has no symbol, but the address of the function's resolver.
    std::string_view indirect_name(const Section& table, const Relocation& relocation) const {
        const uint64_t resolver = code_address(
            table.header.sh_type == SHT_RELA ? relocation.addend
                                             : loaded_.word_at(relocation.offset).value_or(0));
        const auto found = indirect_functions_.find(resolver);
        return found == indirect_functions_.end() ? name_at(resolver) : found->second;
    }

    std::map<uint64_t, std::string_view> slot_targets(std::span<const Function> stubs) const {
        std::map<uint64_t, std::string_view> targets;
        for (const Function& stub : stubs) targets[stub.slot];
        const std::vector<ElfSymbol> imports = loaded_.symbols_in(SHT_DYNSYM);
        for (const Section& table : loaded_.sections()) {
            if (table.header.sh_type != SHT_RELA && table.header.sh_type != SHT_REL) continue;
            if (!(table.header.sh_flags & SHF_ALLOC)) continue;
            for (const Relocation& relocation : loaded_.relocations(table)) {
                const auto slot = targets.find(relocation.offset);
                if (slot == targets.end()) continue;
                if (relocation.symbol == STN_UNDEF)
                    slot->second = indirect_name(table, relocation);
                else if (relocation.symbol < imports.size())
                    slot->second = imports[relocation.symbol].name;
            }
        }
        return targets;
    }

    const ElfView& loaded_;
    Spelling spelling_;
    const BinaryIndex* index_;
    std::vector<Symbol> symbols_;
    std::map<uint64_t, std::string_view> indirect_functions_; // by their resolvers
    NameStore names_;
};

} // namespace

SymbolTable read_elf_symbols(const SymbolSources& sources) {
    Collector collector(sources);
    if (sources.symtab)
        collector.add_table(*sources.symtab, SHT_SYMTAB);
    else if (sources.runtime_table)
        collector.add_functions(*sources.runtime_table);
    collector.add_table(sources.loaded, SHT_DYNSYM);
    if (sources.index && sources.loaded.type() != ET_REL)
        collector.add_stubs(sources.index->functions().stubs());
    return collector.finish();
}

} // namespace perfplug
