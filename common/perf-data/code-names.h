// SPDX-License-Identifier: MIT
// The names and lines of a recording's sampled code, so that its readers need no binary.
// docs/repaired-files.md is the specification.
#pragma once

#include <map>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug {

// Texts and functions count from 1, and 0 is none.
struct CodeNames {
    struct Function {
        uint32_t name = 0, file = 0; // texts; the name is as the binary has it
        uint32_t line = 0;
        uint32_t inlined_into = 0; // an earlier function
    };
    struct Place {
        uint64_t offset = 0;
        uint8_t role = 0;
        uint32_t function = 0; // the innermost
        // Its offset in the outermost, or if that has no name, where it starts.
        uint64_t position = 0;
    };

    std::vector<std::string> texts;
    std::vector<Function> functions;
    // By recorded path and build id, which may be empty. Each list is sorted by offset and role.
    std::map<std::pair<std::string, std::string>, std::vector<Place>> modules;

    const char* text(uint32_t number) const { return number ? texts[number - 1].c_str() : nullptr; }
    // Null if nothing is stored of it.
    const std::vector<Place>* places_in(const std::string& path, const std::string& build_id) const;
    static const Place* find(const std::vector<Place>& places, uint64_t offset, uint8_t role);
};

std::vector<uint8_t> encode_code_names(const CodeNames& names, std::endian order);
// Nothing from a later version. Throws OutOfBounds if it is damaged, or would take over
// `most_bytes`.
CodeNames decode_code_names(Bytes section, std::endian order, uint64_t most_bytes);

} // namespace perfplug
