// SPDX-License-Identifier: MIT
// Where CRuby keeps what we read, in bytes. The C names are those of vm_core.h, method.h and
// internal/class.h. Only members that come before any lock are used, since those are in the same
// places on x86-64 and arm64.
#pragma once

#include "common/elf/elf-file.h"

namespace perfplug::cruby {

// Before 3.3, a class's name is among its instance variables.
enum class ClassVariables : uint8_t { not_needed, in_table, by_shape };

// What differs between versions. scripts/ruby-offsets makes these.
struct Layout {
    std::string_view version;
    uint32_t thread_context = 0;  // rb_thread_t.ec
    uint32_t native_thread = 0;   // rb_thread_t.nt, or 0 if the thread has its members
    uint32_t tid = 0;             // in that, right after its pthread_t
    uint32_t frame_size = 0;      // rb_control_frame_t
    uint32_t line_entries = 0;    // rb_iseq_constant_body.insns_info
    uint32_t local_iseq = 0;      // in the same
    uint32_t singleton_flag = 0;  // FL_SINGLETON
    uint32_t class_path = 0;      // rb_classext_t.classpath, from the class
    uint32_t attached_object = 0; // and that of a singleton class
    ClassVariables class_variables = ClassVariables::not_needed;
    bool has_fixed_slots = false; // objects have five words, and short strings no length member
};

// Throws an Error for a version or a machine that we don't know.
const Layout& layout_of(const ElfView& elf);

// The rest is the same in all of those versions.
namespace vm {
constexpr uint32_t ractors = 8, main_ractor = 32, main_thread = 40;
}
namespace thread {
constexpr uint32_t ractor = 24, vm = 32;
}
namespace context {
constexpr int32_t stack = 0, stack_words = 8, newest_frame = 16, tag = 24;
}
namespace control_frame {
constexpr int32_t pc = 0, iseq = 16, environment = 32;
}
// From a frame's `ep`.
namespace environment {
constexpr int32_t flags = 0, outer = -8, method = -16;
constexpr uint64_t is_local = 0x2;
} // namespace environment
namespace iseq_body {
constexpr uint32_t in_iseq = 16;
constexpr uint32_t type = 0, size = 4, instructions = 8, path = 64, base_label = 72, label = 80;
} // namespace iseq_body
namespace method_entry {
constexpr uint32_t definition = 16, owner = 32;
}
namespace method_definition {
constexpr uint32_t iseq = 8, original_id = 32;
}

} // namespace perfplug::cruby
