// SPDX-License-Identifier: MIT
// The file to explain, as `check` names it: linked or not, compressed, or LIBRARY(MEMBER).
#pragma once

#include <elfutils/libdw.h>

#include "common/elf/open-cfi.h"
#include "common/repair/code-cache.h"

namespace perfplug {

class ExplainedFile {
public:
    ExplainedFile(Host host, const std::string& path);
    ExplainedFile(const ExplainedFile&) = delete;

    BinaryIndex& code() { return *code_; }
    // Its addresses are then our own, and mean nothing to a user.
    bool is_object() const { return is_object_; }

private:
    Dwarf_CFI* open_cfi(CfiSection section, uint64_t address);

    CodeCache codes_; // for a file that the host can open, with its separate debug file
    std::optional<ElfFile> file_;
    std::optional<EhFrame> eh_frame_;
    Handle<Dwarf, dwarf_end> dwarf_;
    std::optional<Dwarf_CFI*> debug_frame_;
    std::optional<BinaryIndex> own_code_;
    BinaryIndex* code_ = nullptr;
    bool is_object_ = false;
};

} // namespace perfplug
