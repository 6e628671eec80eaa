// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/bpf/listing.h"

namespace perfplug::bpf {

struct ProgramInstruction {
    uint64_t address;
    Bytes bytes;
    std::string text; // empty where nothing disassembles it
    const SourceLine* source;
    Count count;
};

// None if the function's code is not known.
std::vector<ProgramInstruction> instructions_of(const ListedFunction& function,
                                                const ProgramListing& listing);

} // namespace perfplug::bpf
