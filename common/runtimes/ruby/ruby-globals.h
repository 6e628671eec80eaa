// SPDX-License-Identifier: MIT
// The VM and its table of symbols. Ruby exports neither (nor the first from 3.3 on), and packages
// are stripped, so they are found among the library's variables by what they point to.
#pragma once

#include "common/runtimes/loaded-runtime.h"
#include "common/runtimes/ruby/ruby-objects.h"

namespace perfplug::cruby {

// These throw Unverified, also while Ruby hasn't started yet.
class Globals {
public:
    Globals(const LoadedRuntime& loaded, const Objects& objects)
        : loaded_(loaded), objects_(objects) {}

    uint64_t vm();
    // The text of an ID.
    std::string name_of(uint64_t id);

private:
    std::vector<uint64_t> words_of(std::string_view section_name) const;
    bool is_vm(uint64_t address) const;
    bool is_id_table(uint64_t array) const;
    std::string name_in(uint64_t id_table, uint64_t id) const;

    const LoadedRuntime loaded_;
    const Objects& objects_;
    uint64_t vm_ = 0;
    uint64_t id_table_variable_ = 0; // ruby_global_symbols.ids, whose array may be moved
};

} // namespace perfplug::cruby
