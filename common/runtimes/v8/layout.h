// SPDX-License-Identifier: MIT
// Where one build of V8 keeps what we read. Offsets are in bytes from an object's start.
#pragma once

#include "common/elf/elf-file.h"
#include "common/runtimes/v8/tables.h"

namespace perfplug::js {

// What the v8dbg_* constants lack, from the source of each release that Node.js has used.
struct Release {
    int major = 0, minor = 0;
    unsigned deoptimization_data = 0, code_positions = 0; // in a Code
    unsigned bytecode_positions = 0;                      // in a BytecodeArray
    unsigned regexp_kind = 0;
    PositionFormat position_format = PositionFormat::signed_offsets;
    unsigned safepoint_length = 0; // where that is in Maglev's table
    // Only if Maglev's code has no source positions.
    const TranslationFormat* translations = nullptr;
};

struct Layout : Release {
    // Throws an Error that says why we can't read this V8.
    explicit Layout(const ElfView& elf);

    // These have been the same in every release.
    static constexpr unsigned array_length = 8, array_data = 16;
    static constexpr unsigned function_data = 8; // in a SharedFunctionInfo
    static constexpr unsigned wrapped = 8;       // in a wrapper, InterpreterData or stream
    static constexpr unsigned line_offset = 24, script_id = 64, script_functions = 88;
    static constexpr unsigned external_data = 24;

    // Instance types. Those that this release lacks are -1.
    struct {
        int map, code, bytecode, interpreter_data, shared, shared_wrapper, scope, script, feedback;
        int first_non_string;
        std::array<int, 2> byte_arrays;
        std::array<int, 3> arrays;
        std::array<int, 2> weak_arrays;
        std::array<int, 4> uncompiled;
    } types{};

    struct {
        int context_or_marker, function, bytecode, bytecode_offset,
            feedback; // from the frame pointer
        int wasm_marker, regexp_marker;
        unsigned bytecode_register, offset_register;
    } frame{};

    struct {
        unsigned length, characters, first, second, parent, offset, actual;
    } string{};

    struct {
        unsigned flags, size, baseline_kind;
        unsigned header_size; // of the object that the instructions are in
        unsigned stream;      // 0 if that is the Code itself
    } code{};

    // Indexes in an optimised function's DeoptimizationData.
    struct {
        unsigned literals, id, shared, inlinings, first_exit, eager_count, first_entry;
    } deoptimization{};

    unsigned instance_type = 0, function_shared = 0, name_or_scope = 0, shared_script = 0;
    unsigned script_name = 0, script_source = 0, bytecode_data = 0, uncompiled_start = 0;
    unsigned scope_locals = 0;        // the word of a ScopeInfo at which its variables start
    bool has_fixed_positions = false; // a ScopeInfo has them before its variables, not after
    Bytes bytecode_sizes;             // empty if the file's symbols don't give them
};

} // namespace perfplug::js
