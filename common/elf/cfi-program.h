// SPDX-License-Identifier: MIT
// Runs the instructions of call frame information (DWARF 5, section 6.4).
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "common/elf/encoded-values.h"

namespace perfplug {

// CFA = register + offset. Without a register, `offset` is the position of an expression.
struct CfaRule {
    static constexpr unsigned no_register = ~0U;
    unsigned base = no_register; // a DWARF register number
    int32_t offset = -1;

    bool is(unsigned reg, int64_t distance) const { return base == reg && offset == distance; }
    bool is_expression() const { return base == no_register && offset >= 0; }
};

// Where the caller's value of a register is.
struct RegisterRule {
    enum class Kind : uint8_t {
        undefined,
        same,          // still in the register
        in_register,   // in register `operand`
        at_offset,     // at CFA + operand
        is_offset,     // CFA + operand
        at_expression, // at the address that the expression at position `operand` gives
        is_expression,
    };
    Kind kind = Kind::undefined;
    int32_t operand = 0;

    bool is_saved() const { return kind == Kind::at_offset || kind == Kind::at_expression; }
};

// The bytes of .eh_frame or .debug_frame.
struct CfiBytes {
    Bytes bytes;
    uint64_t address = 0;
    std::endian order = std::endian::little;
    unsigned word_size = 8;
    bool is_eh_frame = true;

    // At a position that a rule gives.
    Cursor expression_at(int32_t position) const;
};

// A common information entry: what some functions share.
struct Cie {
    CfiBytes section;
    Bytes instructions;
    uint64_t code_alignment = 1;
    int64_t data_alignment = 1;
    unsigned return_address_register = 0;
    uint8_t address_encoding = DW_EH_PE_absptr, lsda_encoding = DW_EH_PE_omit;
    bool sizes_augmentation = false, is_signal_frame = false;
};

// A frame description entry, which is the only record of a stripped file's function.
struct FrameEntry {
    uint64_t start = 0, end = 0;
    uint64_t lsda = 0; // the address of its table of landing pads, or 0
    const Cie* cie = nullptr;
    uint32_t position = 0, size = 0; // of its instructions in the section
};

// The rules for a range of addresses.
class CfiRow {
public:
    explicit CfiRow(const Cie& cie) : cie_(&cie) {}

    uint64_t end() const { return end_; } // where other rules take over
    const CfiBytes& section() const { return cie_->section; }
    bool is_signal_frame() const { return cie_->is_signal_frame; }
    unsigned return_address_register() const { return cie_->return_address_register; }
    CfaRule cfa() const { return cfa_; }
    // A register that CFI doesn't mention is kept.
    RegisterRule rule(unsigned reg) const {
        for (const auto& [number, rule] : rules_)
            if (number == reg) return rule;
        return {RegisterRule::Kind::same};
    }
    RegisterRule return_address() const { return rule(return_address_register()); }

private:
    friend class CfiProgram;

    const Cie* cie_;
    uint64_t end_ = 0;
    CfaRule cfa_;
    absl::InlinedVector<std::pair<unsigned, RegisterRule>, 8> rules_;
};

// Gives each row of an entry in turn, until `visit` returns false. Throws an Error if the
// instructions are damaged or past the limits.
void for_each_row(const FrameEntry& entry, absl::FunctionRef<bool(const CfiRow&)> visit);

} // namespace perfplug
