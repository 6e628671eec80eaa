// SPDX-License-Identifier: MIT
#include "common/symbols/jit-lines.h"

#include <algorithm>

#include "common/elf/encoded-values.h"

namespace perfplug {
namespace {

// DWARF 2, section 6.2.
class LineProgram {
public:
    explicit LineProgram(Cursor section) : code_(section.take(section.u32()), section.order()) {}

    std::vector<JitLine> run() && {
        if (!read_header()) return {};
        while (!code_.at_end()) step(code_.u8());
        std::ranges::stable_sort(rows_, {}, &JitLine::address);
        return std::move(rows_);
    }

private:
    bool read_header() {
        if (code_.u16() != 2) return false;
        Cursor header(code_.take(code_.u32()), code_.order());
        const uint8_t instruction_size = header.u8();
        header.skip(1); // whether rows start as statements
        line_base_ = header.read<int8_t>();
        line_range_ = header.u8();
        first_special_ = header.u8();
        operand_counts_ = header.take(first_special_ - 1);
        const bool lists_nothing = header.u8() == 0 && header.u8() == 0; // no folders, no files
        return lists_nothing && instruction_size == 1 && line_range_ != 0;
    }

    void step(uint8_t opcode) {
        if (opcode >= first_special_) {
            address_ += (opcode - first_special_) / line_range_;
            line_ += line_base_ + (opcode - first_special_) % line_range_;
            return add_row();
        }
        switch (opcode) {
        case 0: return step_extended({code_.take(read_uleb128(code_)), code_.order()});
        case DW_LNS_copy: return add_row();
        case DW_LNS_advance_pc: address_ += read_uleb128(code_); break;
        case DW_LNS_const_add_pc: address_ += (UINT8_MAX - first_special_) / line_range_; break;
        case DW_LNS_fixed_advance_pc: address_ += code_.u16(); break;
        case DW_LNS_advance_line: line_ += uint32_t(read_sleb128(code_)); break;
        case DW_LNS_set_file: file_ = read_uleb128(code_); break;
        default:
            for (int left = operand_counts_[opcode - 1]; left > 0; --left) read_uleb128(code_);
        }
    }

    void step_extended(Cursor operation) {
        switch (operation.u8()) {
        case DW_LNE_set_address: address_ = operation.word(operation.remaining()); break;
        case DW_LNE_define_file: files_.push_back(operation.terminated_text().data()); break;
        case DW_LNE_end_sequence:
            rows_.push_back({.address = address_});
            address_ = 0;
            file_ = line_ = 1;
            break;
        default: break;
        }
    }

    void add_row() {
        rows_.push_back({address_, file_ < files_.size() ? files_[file_] : nullptr, line_});
    }

    Cursor code_;
    int8_t line_base_ = 0;
    int line_range_ = 0, first_special_ = 0;
    Bytes operand_counts_;
    uint64_t address_ = 0, file_ = 1;
    uint32_t line_ = 1;
    std::vector<const char*> files_{nullptr}; // numbered from 1
    std::vector<JitLine> rows_;
};

} // namespace

std::vector<JitLine> read_jit_lines(const ElfView& elf) try {
    const Bytes section = elf.contents_of(".debug_line");
    return section.empty() ? std::vector<JitLine>() : LineProgram({section, elf.order()}).run();
} catch (const OutOfBounds&) {
    return {};
}

} // namespace perfplug
