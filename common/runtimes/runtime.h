// SPDX-License-Identifier: MIT
// The one table that each runtime's file fills in. perl/ is the smallest, and v8/ has a JIT.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "common/elf/elf-file.h"
#include "common/runtimes/function-table.h"
#include "common/runtimes/wait-rules.h"

namespace perfplug {

struct LoadedRuntime;
class FrameReader;
class InterpreterReader;

// An address in generated code, of which a perf map gives a name but no bytes.
struct JitPlace {
    std::string_view name; // empty if no map names it
    uint64_t offset = 0;   // from the start of what is named
    bool is_return_address = false;
    uint16_t machine = 0;
};

struct JitFrame {
    FrameShape shape{};              // may hold no more than the state
    bool may_be_in_prologue = false; // and so not have its frame yet
    bool is_entered_midway = false;  // or its frame is made elsewhere: its own bytes would mislead
    bool needs_flag = false;         // it is framed only if the runtime ran with `frame_flag`
    bool is_root = false;            // the stack of one of the runtime's own tasks starts there
};

// What a perf map's name stands for, without the tier, signature or line that it may tell too.
struct JitFunction {
    std::string name;
    std::string_view file{};
};

// What `record --runtime-flags` puts in front of a variable's value.
struct RuntimeFlag {
    std::string_view variable, flag;
    std::array<std::string_view, 4> opposites{}; // by which the user takes the matter in hand
    char separator = ' ';
};

struct Runtime {
    std::string_view key;  // for programs
    std::string_view name; // for people

    // Whether a file holds the runtime, or code that was compiled for it.
    bool (*is_in)(const ElfView& elf) = nullptr;
    // Optional. Null if the file has no table that we can read.
    std::unique_ptr<FunctionTable> (*read_table)(const ElfView& elf) = nullptr;
    // Its file's code without CFI makes a frame before it calls anything.
    bool frames_code_without_cfi = false;
    // It calls native code on another stack, so a copy of one stack can't lead back through that.
    bool switches_stacks = false;
    // How the names start of what its prologues call before they make a frame.
    std::string_view grows_stack{};

    // One of these, if its frames can be read from a running process. They throw an Error that says
    // why not, as for an unknown version.
    std::unique_ptr<FrameReader> (*read_frames)(const LoadedRuntime& loaded) = nullptr;
    std::unique_ptr<InterpreterReader> (*read_interpreter)(const LoadedRuntime& loaded) = nullptr;
    std::string_view language_module{}; // of the frames that those name, such as [java]

    // For a runtime that generates code.
    bool (*owns_jit_name)(std::string_view name) = nullptr;
    bool owns_all_its_names = false; // so any other name in its process is another JIT's
    // Optional, for a name that it owns. Nothing if that is none of the program's functions.
    std::optional<JitFunction> (*jit_function)(std::string_view name) = nullptr;
    JitFrame (*jit_frame)(const JitPlace& place) = nullptr;
    // Any of its generated code that calls the interpreter's C loop stands for the one function
    // which that call runs.
    bool has_trampolines = false;
    // Its generated code keeps the stack pointer aligned to this, once it has made its frame.
    unsigned jit_stack_alignment = 0;
    // Its generated code runs in the C frame of the interpreter, which this function calls, and
    // adds at most so many bytes to that frame.
    std::string_view calls_shared_frame{};
    unsigned most_added_to_frame = 0;

    // What `health` advises. Each is empty if the runtime has no need of it.
    std::string_view frame_flag{}, frame_flag_off{}; // as words of its command line
    std::string_view to_keep_frames{}, to_name_jit_code{};
    // An exported C function below which it interprets, and how to see what it runs instead.
    std::string_view interpreter{}, to_see_interpreted{};
    // Any of these on a command line asks it for a perf map.
    std::array<std::string_view, 3> map_flags{};
    // Optional: whether the version in this file can write one, and what to do if not.
    bool (*writes_perf_map)(const ElfView& elf) = nullptr;
    std::string_view without_perf_map{};
    // The variables from which it takes options, and with a `frame_flag` the end of its file's
    // path.
    std::array<const char*, 3> option_variables{};
    std::string_view library{};
    // Optional: its flags, and whether they need a writable /tmp.
    std::span<const RuntimeFlag> record_flags{};
    bool flags_need_tmp = false;
    // If only one program reads one of those variables: its name, the variable, and whether the
    // version in this file has it.
    std::string_view launcher{}, launcher_variable{};
    bool (*has_launcher_variable)(const ElfView& elf) = nullptr;
    // How the names end of files that have code in its own format, and how to do without them.
    std::string_view precompiled_ending{}, to_avoid_precompiled{};

    WaitRules waits{};

    bool is_read() const { return read_frames || read_interpreter; }
    bool hides_its_frames() const { return !interpreter.empty() && !is_read(); }
};

std::span<const Runtime* const> all_runtimes();
// These two give null for plain native code, and for a JIT that we don't know.
const Runtime* runtime_in(const ElfView& elf);
const Runtime* runtime_owning(std::string_view jit_name);
std::optional<JitFunction> jit_function_named(std::string_view jit_name);
// The one whose table of functions the file should have, or null.
const Runtime* runtime_with_table(const ElfView& elf);
std::unique_ptr<FunctionTable> read_function_table(const ElfView& elf);

// For is_in().
bool defines_symbol(const ElfView& elf, std::string_view name);
bool section_holds(const ElfView& elf, std::string_view name, std::string_view text);

} // namespace perfplug
