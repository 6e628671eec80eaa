// SPDX-License-Identifier: MIT
// The index's functions, with their names and exemptions. A finding must name a symbol and rest on
// a true start. So here a symbol outranks CFI, and what the index only discovered is left out.
#pragma once

#include "common/check/image.h"

namespace perfplug::check {

struct CheckedFunction : Function {
    std::string_view name{};       // empty in a stripped file
    Doubt exemption = Doubt::none; // why it needs no frame
    bool is_cold_part = false;     // split off another function, whose frame it uses: `.cold`
    bool has_cfi = false;
    bool has_exact_end = true; // or else it is taken to run up to the next function

    bool is_guess() const { return source == PERFPLUG_FROM_CODE; } // known only from a reference
};

// No two overlap, and each lies inside one section of code.
class CheckedFunctions {
public:
    explicit CheckedFunctions(const Image& image);

    const std::vector<CheckedFunction>& all() const { return functions_; } // by address
    const CheckedFunction* at(uint64_t address) const { return function_at(functions_, address); }
    size_t index_of(const CheckedFunction& function) const { return &function - functions_.data(); }
    CheckedFunction& edit(const CheckedFunction& function) {
        return functions_[index_of(function)];
    }

    // The code that is in no function, and that no symbol calls data. It may be mere padding.
    std::vector<Text> gaps() const;
    // Starts a function at each of these addresses, which lie in gaps.
    void add_guesses(std::span<const uint64_t> starts);

private:
    void add_sections();
    void add_symbols();
    void add_described();
    void add_labels();
    void settle();

    const Image& image_;
    std::vector<CheckedFunction> functions_;
    std::vector<Function> data_; // inside sections of code
};

} // namespace perfplug::check
