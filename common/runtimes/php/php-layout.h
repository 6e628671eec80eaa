// SPDX-License-Identifier: MIT
// Where PHP keeps what we read, in bytes. The C names are those of Zend/zend_compile.h.
#pragma once

#include "common/elf/elf-file.h"

namespace perfplug::zend {

// scripts/php-offsets makes these. They hold on x86-64 and arm64.
struct Layout {
    std::string_view version;
    int32_t current_frame = 0;                           // zend_executor_globals
    int32_t last = 0, opcodes = 0, file = 0, lines = 0;  // zend_op_array
    int32_t generator_parent = 0, placeholder_frame = 0; // zend_generator
};

// Throws an Error for a version, a kind of build or a machine that we don't know.
const Layout& layout_of(const ElfView& elf);

// The rest is the same in all of those versions.
namespace execute_data {
constexpr int32_t opline = 0, function = 24, call_info = 40, caller = 48;
// Of call_info.
constexpr uint64_t has_object = 0x308, is_top = 1 << 17, is_closure = 1 << 22,
                   is_fake_closure = 1 << 23;
} // namespace execute_data
namespace function {
constexpr int32_t type = 0, flags = 4, name = 8, scope = 16;
constexpr uint8_t internal = 1, user = 2, eval = 4;
constexpr uint32_t is_trampoline = 1 << 18;
} // namespace function
namespace zend_string {
constexpr int32_t hash = 8;
}
constexpr int32_t class_name = 8, generator_frame = 56, opline_size = 32, opline_line = 24;

} // namespace perfplug::zend
