// SPDX-License-Identifier: MIT
// V8's packed tables. Their decoders throw OutOfBounds or Unverified.
#pragma once

#include <vector>

#include "common/base/hash-map.h"
#include "common/runtimes/process-memory.h"

namespace perfplug::js {

struct SourcePosition {
    int32_t position = -1; // in characters from the script's start, or -1
    int32_t inlining = -1; // which of the code's inlined calls it is in, or -1

    static SourcePosition unpack(uint64_t bits);
};

// It holds from that offset in the instructions or bytecode to the next row's.
struct PositionRow {
    uint32_t offset = 0;
    SourcePosition source;
};

// How a row says whether it starts a statement.
enum class PositionFormat : uint8_t { signed_offsets, flagged_offsets };

std::vector<PositionRow> decode_positions(Bytes table, PositionFormat format);

// Where the baseline compiler's instructions for a bytecode start.
struct BaselineRow {
    uint32_t offset = 0, bytecode_offset = 0;
};

// `sizes` has the size of each bytecode, once for each of the three widths of operands.
std::vector<BaselineRow> decode_baseline_offsets(Bytes table, Bytes bytecode, Bytes sizes);

// A call in Maglev's code, after which it may be deoptimised.
struct Safepoint {
    uint32_t return_offset = 0;
    uint32_t entry = 0; // in the DeoptimizationData
    uint32_t exit = 0;  // the offset that it then returns to instead
};

std::vector<Safepoint> decode_safepoints(Bytes table, unsigned length_at);

struct TranslationFormat {
    std::string_view operand_counts; // a digit for each opcode
    uint8_t first_begin = 0;         // of the two opcodes that start a translation
};

// A frame that the interpreter would have, if the code were deoptimised at some point.
struct TranslatedFrame {
    int32_t bytecode_offset = 0;
    int32_t function = 0; // an index in the code's literals
};

// The frames of each translation, outermost first, by its offset in the table.
HashMap<uint32_t, std::vector<TranslatedFrame>> decode_translations(Bytes table,
                                                                    TranslationFormat format);

} // namespace perfplug::js
