// SPDX-License-Identifier: MIT
// Where one build of CPython keeps what we read.
#pragma once

#include "common/elf/elf-file.h"

namespace perfplug::python {

// In bytes, and 0 for what a version lacks.
struct Offsets {
    uint32_t first_interpreter = 0; // in _PyRuntime
    uint32_t next_interpreter = 0, first_thread = 0;
    // Of a thread's state. Its newest frame is there too, unless it points to a `cframe` for that.
    uint32_t next_thread = 0, pthread = 0, tid = 0, cframe = 0, newest_frame = 0;
    // Of a frame. Its state is a byte: who owns it, or before 3.11 whether it runs.
    uint32_t caller = 0, code = 0, position = 0, state = 0;
    // Of a code object. Before 3.11, its instructions are in an object of their own. Without the
    // GIL, each thread may have a copy of them.
    uint32_t instructions = 0, qualified_name = 0, name = 0, file = 0, first_line = 0,
             line_table = 0, instruction_copies = 0;
    // Of any object, a type, `bytes` and `str`.
    uint32_t type = 0, type_name = 0, item_count = 0, bytes = 0;
    uint32_t text_length = 0, text_state = 0, ascii_text = 0;
};

struct Layout : Offsets {
    unsigned minor = 0; // 11 for 3.11
    bool is_free_threaded = false;
    uint16_t machine = 0;
    uint64_t runtime = 0; // the file's address of _PyRuntime

    bool since(unsigned version) const { return minor >= version; }
    uint32_t text_hash() const { return text_length + sizeof(uint64_t); }
};

// Throws an Error for a version that we don't know.
Layout layout_of(const ElfView& elf);

} // namespace perfplug::python
