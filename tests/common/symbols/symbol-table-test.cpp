// SPDX-License-Identifier: MIT
#include "common/symbols/symbol-table.h"

#include <random>

#include "common/base/error.h"
#include "tests/support/unit-test.h"

using namespace perfplug;

TEST(overlapping_symbols_are_found_as_a_full_search_finds_them) {
    std::minstd_rand random(1); // NOLINT(cert-msc51-cpp): the test must be repeatable
    constexpr uint64_t space = 2000;
    std::vector<Symbol> symbols;
    for (int i = 0; i < 200; ++i) {
        const uint64_t start = random() % space;
        symbols.push_back({start, start + random() % (i % 20 ? 10 : 300)});
    }
    const SymbolTable table(symbols);
    for (uint64_t address = 0; address < space; ++address) {
        const Symbol* wanted = nullptr;
        for (const Symbol& symbol : symbols)
            if (symbol.start <= address && address < symbol.end &&
                (!wanted || symbol.start >= wanted->start))
                wanted = &symbol;
        const Symbol* found = table.find(address);
        ck_assert(wanted ? found && found->start == wanted->start && found->end == wanted->end
                         : !found);
    }
}

TEST(a_name_that_would_demangle_to_gigabytes_is_left_alone) {
    // f<P<int, int>, P<that, that>, P<that, that>, ...>, each argument twice the one before.
    std::string name = "_Z1fI1PIiiE";
    for (const char last : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
        name += fmt::format("S0_IS{0}_S{0}_E", last);
        if (last == '1')
            ASSERT_TEXT(demangle((name + "Evv").c_str()),
                        "f<P<int, int>, P<P<int, int>, P<int, int> > >");
    }
    name += "Evv";
    ASSERT_TEXT(demangle(name.c_str()), name);
}
