// SPDX-License-Identifier: MIT
// What a linked file's dynamic symbols and relocations say of its functions.
#pragma once

#include <algorithm>

#include "common/machine/arch.h"

namespace perfplug {

// Where a call through a slot, or to an exported name, ends up.
struct Definition {
    uint64_t address = 0;
    bool is_resolver = false; // of an ifunc: it returns the function to call

    auto operator<=>(const Definition&) const = default;
};

// What the dynamic linker puts in a slot: a symbol by name, or else one of the file's own.
struct Slot {
    std::string_view name;
    Definition definition;

    auto operator<=>(const Slot&) const = default;
};

class Links {
public:
    Links(const Arch& arch, const ElfView& elf);

    struct Export {
        std::string_view name;
        Definition definition;
        size_t name_hash = 0; // sorting by it avoids comparing long, similar names
    };
    bool exports_any() const { return !by_name_.empty(); }
    std::span<const Export> exported(std::string_view name) const;
    std::span<const Export> exported(Definition definition) const;
    bool is_resolver(uint64_t address) const;

    // Of the GOT and the PLT.
    struct PlacedSlot {
        uint64_t address = 0;
        Slot content;
    };
    const std::vector<PlacedSlot>& slots() const { return slots_; }
    const Slot* slot_at(uint64_t address) const;
    std::span<const PlacedSlot> slots_with(const Slot& content) const;

    // What relocations put where any code can read it, rather than in a slot for calls alone.
    const std::vector<uint64_t>& stored_addresses() const { return stored_addresses_; }
    bool stores(std::string_view name) const {
        return std::ranges::binary_search(stored_names_, name);
    }

    static size_t hash_of(std::string_view name) { return std::hash<std::string_view>()(name); }

private:
    void add(const Slot& content, uint64_t address, bool is_slot, bool is_only_called);

    std::vector<Export> by_name_, by_definition_;
    std::vector<PlacedSlot> slots_, slots_by_content_;
    std::vector<uint64_t> stored_addresses_;
    std::vector<std::string_view> stored_names_;
};

} // namespace perfplug
