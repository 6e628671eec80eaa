// SPDX-License-Identifier: MIT
// libdw allocates a slot for every register up to the highest that CFI names, and copies them all
// for each remembered state: a few bytes can cost gigabytes. So it gets only CFI that we have read.
#pragma once

#include <elfutils/libdw.h>

#include "common/base/address-index.h"
#include "common/elf/elf-file.h"

namespace perfplug {

class CfiInspector;

// Here and below: null if there is no CFI, and an Error if it is damaged or past the limits.
class EhFrame {
public:
    explicit EhFrame(const ElfView& elf);
    ~EhFrame();

    // For looking up this address. Null from the first Error on.
    Dwarf_CFI* cfi_for(uint64_t address);

private:
    struct SearchEntry {
        uint64_t code = 0, offset = 0;
    };

    void open();
    uint64_t read_search_table(Bytes bytes, uint64_t address);

    const ElfView& elf_;
    Handle<Dwarf_CFI, dwarf_cfi_end> cfi_;
    std::unique_ptr<CfiInspector> inspector_;
    std::vector<SearchEntry> search_table_; // .eh_frame_hdr, by which libdw finds entries
    AddressIndex<SearchEntry, &SearchEntry::code> index_;
    bool is_refused_ = false;
};

// `dwarf` was opened on `elf`, and owns the result.
Dwarf_CFI* open_debug_frame(const ElfView& elf, Dwarf* dwarf);

} // namespace perfplug
