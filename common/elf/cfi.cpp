// SPDX-License-Identifier: MIT
#include "common/elf/cfi.h"

#include <dwarf.h>

namespace perfplug {

CfiRow::CfiRow(Dwarf_Frame* frame) : frame_(frame) {
    return_address_register_ = dwarf_frame_info(frame, nullptr, &end_, &is_signal_frame_);
}

CfaRule CfiRow::cfa() const {
    Dwarf_Op* ops = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(frame_.get(), &ops, &count) != 0) return {};
    if (count == 1 && ops[0].atom == DW_OP_bregx)
        return {unsigned(ops[0].number), int64_t(ops[0].number2), {}};
    return {.expression = {ops, count}};
}

RegisterRule CfiRow::rule(unsigned reg) const {
    using Kind = RegisterRule::Kind;
    Dwarf_Op buffer[3]; // libdw spells simple rules out here, in up to three operations
    Dwarf_Op* ops = nullptr;
    size_t count = 0;
    if (dwarf_frame_register(frame_.get(), int(reg), buffer, &ops, &count) != 0) return {};
    if (count == 0) return {ops ? Kind::undefined : Kind::same, 0, {}};

    const bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    if (is_value) --count;
    if (ops != buffer)
        return {is_value ? Kind::is_expression : Kind::at_expression, 0, {ops, count}};
    if (ops[0].atom == DW_OP_regx) return {Kind::in_register, int64_t(ops[0].number), {}};
    // DW_OP_call_frame_cfa [DW_OP_plus_uconst]
    return {
        is_value ? Kind::is_offset : Kind::at_offset, count > 1 ? int64_t(ops[1].number) : 0, {}};
}

std::optional<CfiRow> Cfi::row_at(uint64_t address) const {
    for (const CfiSection section : {CfiSection::eh_frame, CfiSection::debug_frame}) {
        Dwarf_CFI* cfi = source_(section, address);
        Dwarf_Frame* frame = nullptr;
        if (cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0) return CfiRow(frame);
    }
    return std::nullopt;
}

} // namespace perfplug
