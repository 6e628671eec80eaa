// SPDX-License-Identifier: MIT
// Where a file's functions are, going by its symbols and the extents of its CFI.
#pragma once

#include "common/check/image.h"

namespace perfplug::check {

struct CheckedFunction {
    uint64_t start = 0, end = 0;
    std::string_view name;         // empty in a stripped file
    Doubt exemption = Doubt::none; // why it needs no frame
    bool is_part = false;          // split off another function, whose frame it uses: `.cold`
    bool has_cfi = false;
    bool has_exact_end = true; // or else it is taken to run up to the next function
    bool is_guess = false;     // known only from a reference to it

    bool contains(uint64_t address) const { return address - start < end - start; }
};

struct Extent {
    uint64_t start = 0, end = 0;
};

// No two overlap, and each lies inside one section of code.
class CheckedFunctions {
public:
    CheckedFunctions(const Image& image, std::span<const FrameEntry> frame_entries);

    const std::vector<CheckedFunction>& all() const { return functions_; } // by address
    const CheckedFunction* at(uint64_t address) const;
    size_t index_of(const CheckedFunction& function) const { return &function - functions_.data(); }
    CheckedFunction& edit(const CheckedFunction& function) {
        return functions_[index_of(function)];
    }

    // The code that is in no function, and that no symbol calls data. It may be mere padding.
    std::vector<Extent> gaps() const;
    // Starts a function at each of these addresses, which lie in gaps.
    void add_guesses(std::span<const uint64_t> starts);

private:
    void add_symbols();
    void add_frame_entries(std::span<const FrameEntry> entries);
    void add_stub_sections();
    void add_labels();
    void settle();

    const Image& image_;
    std::vector<CheckedFunction> functions_;
    std::vector<Extent> data_; // inside sections of code
};

} // namespace perfplug::check
