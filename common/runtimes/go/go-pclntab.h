// SPDX-License-Identifier: MIT
// Reads the table of functions of a 64-bit program that Go 1.18 or later built. Go's
// runtime/symtab.go defines the format.
#pragma once

#include "common/elf/elf-file.h"
#include "common/runtimes/function-table.h"

namespace perfplug {

// The file must outlive this.
class Pclntab final : public FunctionTable {
public:
    // Null if there is none.
    static std::unique_ptr<FunctionTable> find(const ElfView& elf);
    // Throws OutOfBounds unless one is there.
    Pclntab(const ElfView& elf, uint64_t address);

    std::vector<TabledSource> source_at(uint64_t address) const override;
    // go.cpp
    FunctionRole role_at(uint64_t address) const override;
    std::optional<FrameShape> shape_at(uint64_t address) const override;

private:
    static constexpr uint8_t writes_sp = 2, is_assembly = 4;
    struct Record;
    struct InlinedCall {
        uint32_t name;     // an offset in the names
        uint32_t distance; // of an instruction that has the line of the call
    };

    // These take an element of functions(). The depth is in bytes since its entry, or -1.
    uint8_t flags(const TabledFunction& function) const;
    int32_t stack_depth(const TabledFunction& function, uint64_t address) const;

    void read_functions(uint64_t count);
    void find_function_data(const ElfView& elf, std::span<const std::vector<uint64_t>> modules);
    bool has_sound_tree(const TabledFunction& function, const Record& record) const;
    InlinedCall inlined_call(const Record& record, uint32_t index) const;
    Cursor cursor(Bytes table, uint64_t offset) const { return {table, order_, offset}; }
    std::string_view text_at(Bytes table, uint64_t offset) const;
    Record record_of(const TabledFunction& function) const;
    int32_t value_at(uint32_t values, uint64_t distance) const;
    TabledSource line_at(const Record& record, uint64_t distance) const;

    std::endian order_;
    uint16_t machine_;
    bool is_before_1_20_ = false;
    uint8_t instruction_size_ = 1;
    Bytes names_, units_, files_, values_, records_, function_data_;
};

} // namespace perfplug
