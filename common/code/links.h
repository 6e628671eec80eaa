// SPDX-License-Identifier: MIT
// What a linked file's dynamic symbols and relocations say of its functions.
#pragma once

#include <map>

#include "common/code/arch.h"

namespace perfplug {

// Where a call through a slot, or to an exported name, ends up.
struct Definition {
    uint64_t address = 0;
    bool is_resolver = false; // of an ifunc: it returns the function to call
};

struct Slot {
    std::string_view name; // if it is empty, `definition` holds
    Definition definition;
};

struct Links {
    Links(const Arch& arch, const ElfView& elf);

    struct Export {
        std::string_view name;
        Definition definition;
    };
    std::span<const Export> exported(std::string_view name) const;

    std::vector<Export> exports;                // by name
    std::map<uint64_t, Slot> slots;             // of the GOT and the PLT, by their address
    std::vector<uint64_t> stored_addresses;     // that relocations put in data; sorted
    std::vector<std::string_view> stored_names; // likewise, of symbols
};

} // namespace perfplug
