// SPDX-License-Identifier: MIT
// A binary's call frame information. Any thread may ask it.
#pragma once

#include <absl/container/node_hash_map.h>

#include <functional>

#include "common/base/address-index.h"
#include "common/base/once.h"
#include "common/elf/cfi-program.h"
#include "common/elf/elf-file.h"

namespace perfplug {

// The rules of one row that a walk by frame pointer depends on.
struct FrameRow {
    uint32_t end = 0; // where other rules take over, from the start of the entry
    bool is_signal_frame = false, is_only_row = false;
    CfaRule cfa;
    RegisterRule return_address, frame_pointer;
};

// The entries of one section. Those that can't be read are left out.
class CfiSection {
public:
    explicit CfiSection(CfiBytes section, std::vector<uint8_t> storage = {});

    const std::vector<FrameEntry>& entries() const { return entries_; } // by address
    const FrameEntry* entry_at(uint64_t address) const;
    // For the flat rows of one of those.
    const Memo<std::vector<FrameRow>>& rows_of(const FrameEntry& entry) const {
        return rows_[&entry - entries_.data()];
    }
    // Throws an Error unless all is sound and within the limits, and an entry starts at each of
    // these positions.
    void verify(std::span<const uint64_t> positions) const;

private:
    std::vector<uint8_t> storage_;
    CfiBytes section_;
    absl::node_hash_map<uint64_t, Cie> cies_; // by position
    std::vector<FrameEntry> entries_;
    AddressIndex<FrameEntry, &FrameEntry::start> index_;
    std::vector<Memo<std::vector<FrameRow>>> rows_;
};

// .eh_frame, and where that has no answer .debug_frame.
class Cfi {
public:
    struct Options {
        const ElfView* debug = nullptr; // the separate debug file
        // Told why an entry or a section is left out. What it throws goes to whoever asked.
        std::function<void(const Error&)> on_damage = nullptr;
        // For a .debug_frame that has to be relocated first.
        std::function<Bytes()> debug_frame = nullptr;
    };
    // The files must outlive this.
    Cfi(const ElfView& elf, Options options);

    const CfiSection& eh_frame() const;
    const CfiSection& debug_frame() const;
    std::optional<CfiRow> row_at(uint64_t address) const;
    // A look-up in a sorted array, once the entry has been run. `frame_pointer` is DWARF's number
    // of that register, and always the same. Null without CFI.
    const FrameRow* frame_row_at(uint64_t address, unsigned frame_pointer) const;
    const FrameEntry* entry_at(uint64_t address) const;

    // libdw allocates a slot for every register up to the highest that CFI names, and copies them
    // all for each remembered state: a few bytes can cost gigabytes. These throw an Error if they
    // might.
    void verify_eh_frame() const;
    void verify_debug_frame() const { debug_frame().verify({}); }

private:
    bool run(const FrameEntry& entry, absl::FunctionRef<bool(const CfiRow&)> visit) const;
    CfiSection read_debug_frame() const;

    const ElfView& elf_;
    Options options_;
    Once<CfiSection> eh_frame_, debug_frame_;
};

} // namespace perfplug
