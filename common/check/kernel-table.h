// SPDX-License-Identifier: MIT
// The kernel's side tables, such as __jump_table, in a module or in vmlinux.
#pragma once

#include "common/check/image.h"

namespace perfplug::check {

// Every table's rows start with the 32-bit distance to an instruction.
struct TableRow {
    uint64_t address = 0;
    Bytes bytes;
    std::endian order = std::endian::little;

    template <std::integral T>
    T field(size_t offset) const {
        return load<T>(&bytes[offset], order);
    }
    uint64_t site() const { return address + field<int32_t>(0); }
    uint64_t target() const { return address + sizeof(int32_t) + field<int32_t>(sizeof(int32_t)); }
};

enum class RowTarget : uint8_t { any, code };

// The size of a row depends on the kernel's version, which an object doesn't state. So this takes
// the first size under which every row points at code. Empty if there is none.
std::vector<TableRow> read_kernel_table(const Image& image, std::string_view name,
                                        std::initializer_list<size_t> sizes,
                                        RowTarget target = RowTarget::any);

// Rows of: instruction, fixup [, type]
inline std::vector<TableRow> read_exception_table(const Image& image, bool may_have_types = true) {
    return read_kernel_table(image, "__ex_table", {may_have_types ? 12U : 8U, 8}, RowTarget::code);
}

// Rows of: instruction, target, key:64
inline std::vector<TableRow> read_jump_labels(const Image& image) {
    return read_kernel_table(image, "__jump_table", {16}, RowTarget::code);
}

} // namespace perfplug::check
