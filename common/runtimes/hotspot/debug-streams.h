// SPDX-License-Identifier: MIT
// The compressed streams in which HotSpot keeps lines, and what its compilers have inlined.
#pragma once

#include <vector>

#include "common/base/bytes.h"

namespace perfplug::jvm {

// Numbers are in the UNSIGNED5 code, which from Java 20 on has no zero bytes.
enum class NumberCode : uint8_t { with_zeros, without_zeros };

struct LineStart {
    uint32_t bci = 0, line = 0; // a bci is an offset in a method's bytecode

    bool operator==(const LineStart&) const = default;
};

struct Scope {
    uint32_t method = 0; // in the nmethod's metadata, from 1
    uint32_t bci = 0;
    bool has_values = false; // only a safepoint says where the locals and operands are
};

// These two throw OutOfBounds or Unverified. The table comes sorted by bci.
std::vector<LineStart> decode_lines(Bytes table, NumberCode code);
// Innermost first.
std::vector<Scope> decode_scopes(Bytes scopes, uint32_t offset, NumberCode code);

// 0 if unknown.
uint32_t line_at(std::span<const LineStart> lines, uint32_t bci);

} // namespace perfplug::jvm
