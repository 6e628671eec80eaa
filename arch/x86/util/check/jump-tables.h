// SPDX-License-Identifier: MIT
// Where an indirect jump can lead: switch statements and computed goto.
#pragma once

#include <absl/functional/function_ref.h>

#include "arch/x86/util/check/file-facts.h"
#include "arch/x86/util/check/trail.h"

namespace perfplug::x86::validator {

constexpr uint64_t max_table_entries = 1 << 16;

// What the instructions of one path make of an operand.
struct SlicedValue {
    enum class Kind : uint8_t {
        unknown,
        constant,    // `number`
        into_table,  // `number` plus an unknown index
        table_entry, // `width` bytes from the table at `number`, plus `origin`
    };

    Kind kind = Kind::unknown;
    uint8_t width = 0;
    uint64_t number = 0, origin = 0;
};

// Goes back from the step that has the operand, at the cost of the walk's `budget`.
SlicedValue slice(const Operand& operand, StepId step, const Trail& trail,
                  absl::FunctionRef<DecodedInstruction(StepId)> instruction_of, int64_t& budget);

// The targets of a jump to a table's entry, in the table's order. Empty unless the table
// leads into `function`, which holds the jump, or `root`, of which that may be a part.
std::vector<uint64_t> table_targets(const FileFacts& facts, const SlicedValue& entry,
                                    uint64_t max_entries, const check::CheckedFunction& function,
                                    const check::CheckedFunction& root);

// For a jump whose table the walk lost track of: the labels whose address is taken, and the targets
// of everything that the function refers to and that looks like a table.
std::vector<uint64_t> possible_targets(const FileFacts& facts,
                                       const check::CheckedFunction& function,
                                       const check::CheckedFunction& root);

} // namespace perfplug::x86::validator
