// SPDX-License-Identifier: MIT
// Where an indirect jump can lead: switch statements and computed goto.
#pragma once

#include "arch/x86/util/check/file-facts.h"
#include "arch/x86/util/check/frame-state.h"

namespace perfplug::x86::validator {

constexpr uint64_t max_table_entries = 1 << 16;

// The targets of a jump to a Value::Kind::table_entry, in the table's order. Empty unless the table
// leads into `function`, which holds the jump, or `root`, of which that may be a part.
std::vector<uint64_t> table_targets(const FileFacts& facts, const Value& entry,
                                    uint64_t max_entries, const check::CheckedFunction& function,
                                    const check::CheckedFunction& root);

// For a jump whose table the walk lost track of: the labels whose address is taken, and the targets
// of everything that the function refers to and that looks like a table.
std::vector<uint64_t> possible_targets(const FileFacts& facts, FormDecoder& decoder,
                                       const check::CheckedFunction& function,
                                       const check::CheckedFunction& root);

} // namespace perfplug::x86::validator
