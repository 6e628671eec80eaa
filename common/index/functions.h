// SPDX-License-Identifier: MIT
// Where a linked file's functions are, stripped or not.
#pragma once

#include <algorithm>
#include <optional>

#include "common/base/address-index.h"
#include "common/machine/arch.h"
#include "common/runtimes/function-table.h"

namespace perfplug {

struct Function {
    uint64_t start = 0, end = 0;
    bool is_stub = false;
    uint64_t slot = 0; // of a stub

    bool contains(uint64_t address) const { return start <= address && address < end; }
};

// The one that holds an address, or null. They are by address, and don't overlap.
template <std::derived_from<Function> F>
const F* function_at(const std::vector<F>& functions, uint64_t address) {
    const auto after = std::ranges::upper_bound(functions, address, {}, &F::start);
    return after != functions.begin() && after[-1].contains(address) ? &after[-1] : nullptr;
}

// From the fullest table that a linked file or its debug file, which may be null, has.
std::vector<ElfSymbol> fullest_symbols(const ElfView& elf, const ElfView* debug);

class Functions {
public:
    // The separate debug file and the runtime's table may be null. All must outlive this.
    Functions(const Arch& arch, const ElfView& elf, const ElfView* debug,
              const FunctionTable* table);

    // A stub, else by the table or .eh_frame, else by symbol, else by its instructions. The result
    // stays where it is.
    const Function* at(uint64_t address);
    std::vector<const Function*> all();
    // Whether all code but padding belongs to some function.
    bool are_all_known();
    std::span<const Function> stubs() const { return stubs_; }

    // The symbols of functions, each with the address of its code as its value.
    const std::vector<ElfSymbol>& symbols();

private:
    const Function* described_at(uint64_t address) const;
    const std::vector<Function>& named();
    const std::vector<Function>& discovered();

    const Arch& arch_;
    const ElfView& elf_;
    const ElfView* debug_;
    std::vector<Function> stubs_, described_;
    AddressIndex<Function, &Function::start> described_index_;
    std::optional<std::vector<Function>> named_, discovered_;
    bool has_discovered_all_ = false;
    const Function* last_found_ = nullptr; // most look-ups follow one in the same function
    std::optional<std::vector<ElfSymbol>> symbols_;
};

} // namespace perfplug
