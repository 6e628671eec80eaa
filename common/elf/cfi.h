// SPDX-License-Identifier: MIT
// Call frame information, through libdw.
#pragma once

#include <elfutils/libdw.h>

#include <cstdlib>
#include <functional>
#include <optional>
#include <span>

#include "common/base/handle.h"

namespace perfplug {

// CFA = register + offset, unless it takes an expression.
struct CfaRule {
    static constexpr unsigned no_register = ~0U;

    unsigned base = no_register; // a DWARF register number
    int64_t offset = 0;
    std::span<const Dwarf_Op> expression; // libdw keeps it as long as the CFI

    bool is(unsigned reg, int64_t distance) const { return base == reg && offset == distance; }
};

// Where the caller's value of a register is.
struct RegisterRule {
    enum class Kind : uint8_t {
        undefined,
        same,          // still in the register
        in_register,   // in register `operand`
        at_offset,     // at CFA + operand
        is_offset,     // CFA + operand
        at_expression, // at the address that `expression` gives
        is_expression,
    };

    Kind kind = Kind::undefined;
    int64_t operand = 0;
    std::span<const Dwarf_Op> expression;

    bool is_saved() const { return kind == Kind::at_offset || kind == Kind::at_expression; }
};

// The rules at one address.
class CfiRow {
public:
    explicit CfiRow(Dwarf_Frame* frame);

    uint64_t end() const { return end_; } // where other rules take over
    bool is_signal_frame() const { return is_signal_frame_; }
    unsigned return_address_register() const { return return_address_register_; }

    CfaRule cfa() const;
    RegisterRule rule(unsigned reg) const;
    RegisterRule return_address() const { return rule(return_address_register_); }

private:
    Handle<Dwarf_Frame, std::free> frame_;
    Dwarf_Addr end_ = 0;
    bool is_signal_frame_ = false;
    unsigned return_address_register_ = 0;
};

enum class CfiSection { eh_frame, debug_frame };

// A binary's CFI: .eh_frame, else .debug_frame.
class Cfi {
public:
    // Asked for .debug_frame only when .eh_frame has no answer, since that opens all the DWARF.
    using Source = std::function<Dwarf_CFI*(CfiSection, uint64_t address)>;

    explicit Cfi(Source source) : source_(std::move(source)) {}

    std::optional<CfiRow> row_at(uint64_t address) const;

private:
    Source source_;
};

} // namespace perfplug
