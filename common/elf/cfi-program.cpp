// SPDX-License-Identifier: MIT
#include "common/elf/cfi-program.h"

#include <algorithm>

namespace perfplug {

Cursor CfiBytes::expression_at(int32_t position) const {
    Cursor block(bytes, order);
    block.skip(position);
    return {block.take(read_uleb128(block)), order};
}

class CfiProgram {
public:
    explicit CfiProgram(const FrameEntry& entry) : entry_(entry) {}

    void run(absl::FunctionRef<bool(const CfiRow&)> visit) {
        start_at(cie_.instructions.data() - cie_.section.bytes.data(), cie_.instructions.size());
        while (!code_.at_end()) step();
        initial_ = row_;
        start_at(entry_.position, entry_.size);
        for (uint64_t start = entry_.start; start < entry_.end; start = row_.end_) {
            while (location_ <= start && !code_.at_end()) step();
            row_.end_ = location_ > start ? std::min(location_, entry_.end) : entry_.end;
            if (!visit(row_)) return;
        }
    }

private:
    using Kind = RegisterRule::Kind;
    // The highest in use are riscv's control registers, from 4096 to 8191.
    static constexpr uint64_t most_registers = 8192, most_remembered_states = 64;
    // No walk needs a register above the integer ones and the link register.
    static constexpr unsigned followed_registers = 128;

    void start_at(size_t position, size_t size) {
        code_ = Cursor(cie_.section.bytes.first(position + size), cie_.section.order);
        code_.skip(position);
        location_ = entry_.start;
    }

    unsigned reg() {
        const uint64_t number = read_uleb128(code_);
        if (number >= most_registers)
            fail("its CFI names register {}, and the limit is {}", number, most_registers - 1);
        return number;
    }

    static int32_t scaled(uint64_t number, int64_t factor) {
        int32_t product = 0;
        if (__builtin_mul_overflow(int64_t(number), factor, &product))
            fail("its CFI has an offset of over 2 GiB");
        return product;
    }
    int32_t offset() { return scaled(read_uleb128(code_), cie_.data_alignment); }
    int32_t signed_offset() { return scaled(read_sleb128(code_), cie_.data_alignment); }

    int32_t expression() {
        const auto position = int32_t(code_.position());
        code_.skip(read_uleb128(code_));
        return position;
    }

    struct Assignment {
        unsigned reg;
        RegisterRule rule;
    };
    // Braces read the operands in order.
    void set(Assignment change) {
        if (change.reg >= followed_registers) return;
        for (auto& [number, rule] : row_.rules_)
            if (number == change.reg) {
                rule = change.rule;
                return;
            }
        row_.rules_.emplace_back(change.reg, change.rule);
    }
    void restore(unsigned number) { set({number, initial_.rule(number)}); }
    void advance(uint64_t steps) { location_ += steps * cie_.code_alignment; }

    // As in libgcc, an expression leaves the offset for a later register.
    void set_cfa(CfaRule cfa) {
        row_.cfa_ = cfa;
        cfa_offset_ = cfa.offset;
    }
    void set_cfa_offset(int32_t offset) {
        cfa_offset_ = offset;
        if (row_.cfa_.base != CfaRule::no_register) row_.cfa_.offset = offset;
    }

    void remember_state() {
        if (remembered_.size() == most_remembered_states)
            fail("its CFI remembers more than {} states at once", most_remembered_states);
        remembered_.push_back(row_);
    }
    void restore_state() {
        if (remembered_.empty()) fail("its CFI restores a state that it did not remember");
        row_ = std::move(remembered_.back());
        remembered_.pop_back();
        if (row_.cfa_.base != CfaRule::no_register) cfa_offset_ = row_.cfa_.offset;
    }

    void step() {
        constexpr uint8_t operand_bits = 0x3f, negate_ra_state_with_pc = 0x2c;
        const uint8_t byte = code_.u8(), operand = byte & operand_bits;
        switch (byte > operand_bits ? byte - operand : byte) {
        case DW_CFA_advance_loc: return advance(operand);
        case DW_CFA_advance_loc1: return advance(code_.u8());
        case DW_CFA_advance_loc2: return advance(code_.u16());
        case DW_CFA_advance_loc4: return advance(code_.u32());
        case DW_CFA_MIPS_advance_loc8: return advance(code_.u64());
        case DW_CFA_set_loc:
            location_ = read_encoded_pointer(code_, cie_.address_encoding, cie_.section.address,
                                             cie_.section.word_size);
            return;

        case DW_CFA_def_cfa: return set_cfa({reg(), scaled(read_uleb128(code_), 1)});
        case DW_CFA_def_cfa_sf: return set_cfa({reg(), signed_offset()});
        case DW_CFA_def_cfa_register: return set_cfa({reg(), cfa_offset_});
        case DW_CFA_def_cfa_offset: return set_cfa_offset(scaled(read_uleb128(code_), 1));
        case DW_CFA_def_cfa_offset_sf: return set_cfa_offset(signed_offset());
        case DW_CFA_def_cfa_expression: row_.cfa_ = {CfaRule::no_register, expression()}; return;

        case DW_CFA_undefined: return set({reg(), {Kind::undefined}});
        case DW_CFA_same_value: return set({reg(), {Kind::same}});
        case DW_CFA_register: return set({reg(), {Kind::in_register, int32_t(reg())}});
        case DW_CFA_offset: return set({operand, {Kind::at_offset, offset()}});
        case DW_CFA_offset_extended: return set({reg(), {Kind::at_offset, offset()}});
        case DW_CFA_offset_extended_sf: return set({reg(), {Kind::at_offset, signed_offset()}});
        case DW_CFA_GNU_negative_offset_extended:
            return set({reg(), {Kind::at_offset, scaled(offset(), -1)}});
        case DW_CFA_val_offset: return set({reg(), {Kind::is_offset, offset()}});
        case DW_CFA_val_offset_sf: return set({reg(), {Kind::is_offset, signed_offset()}});
        case DW_CFA_expression: return set({reg(), {Kind::at_expression, expression()}});
        case DW_CFA_val_expression: return set({reg(), {Kind::is_expression, expression()}});
        case DW_CFA_restore: return restore(operand);
        case DW_CFA_restore_extended: return restore(reg());
        case DW_CFA_remember_state: return remember_state();
        case DW_CFA_restore_state: return restore_state();

        case DW_CFA_GNU_args_size: read_uleb128(code_); return;
        case DW_CFA_nop:
        case DW_CFA_AARCH64_negate_ra_state: // a return address always has its signature masked off
        case negate_ra_state_with_pc: return;
        default: fail("its CFI has the unknown instruction {:#x}", byte);
        }
    }

    const FrameEntry& entry_;
    const Cie& cie_ = *entry_.cie;
    Cursor code_{{}, cie_.section.order};
    uint64_t location_ = 0;
    int32_t cfa_offset_ = 0;
    CfiRow row_{cie_}, initial_{cie_};
    absl::InlinedVector<CfiRow, 1> remembered_;
};

void for_each_row(const FrameEntry& entry, absl::FunctionRef<bool(const CfiRow&)> visit) {
    CfiProgram(entry).run(visit);
}

} // namespace perfplug
