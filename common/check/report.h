// SPDX-License-Identifier: MIT
// The result of checking one ELF file. It owns its text, so it outlives the file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perfplug::check {

enum class Fault : uint8_t {
    no_frame,
    scratch_frame_pointer,
    modified_return,
    modified_sibling_call,
    state_mismatch,
    falls_through,
};

enum class Hint : uint8_t { none, gcov, sanitizer, clang_terminate, inline_assembly };

// Why code was not analysed to its end, or is not held to the rules.
enum class Doubt : uint8_t {
    none,
    undecodable,
    unreached,
    unknown_jump,
    unknown_target,
    unknown_stack,
    unknown_return,
    unknown_entry,
    open_end,
    too_complex,
    no_cfi,
    no_function,
    // The rest are exemptions.
    start_up,
    linker_stubs,
    non_standard,
    stack_switch,
};

constexpr bool is_exemption(Doubt doubt) {
    return doubt >= Doubt::start_up;
}

// An instruction, as `name`+`offset`.
struct CodePosition {
    std::string name;        // of its function, as the file has it; else an address or a section
    bool in_function = true; // or else `name` is a section
    uint64_t offset = 0;
    uint64_t address = 0; // as objdump shows it: in an object file, an offset in its section
};

struct PathStep {
    CodePosition position;
    std::string text;
};

struct FrameFinding {
    Fault fault = Fault::no_frame;
    Hint hint = Hint::none;
    std::string function, section;
    uint64_t function_start = 0, function_end = 0; // like CodePosition::address
    CodePosition position;
    std::string detail; // for falls_through, the next function if there is one
    std::string source_file;
    uint32_t line = 0;
    std::vector<PathStep> path; // its end, if it is long
    size_t omitted_steps = 0;
};

struct Omission {
    Doubt doubt = Doubt::none;
    CodePosition position;
};

struct FunctionCounts {
    uint64_t checked = 0;     // functions
    uint64_t callers = 0;     // those of them that call
    uint64_t with_frames = 0; // those callers that always have a frame when they do
    uint64_t not_analysed = 0, exempt = 0;

    FunctionCounts& operator+=(const FunctionCounts& other);
};

struct FileReport {
    std::string refusal;           // why the file was not analysed at all, or empty
    std::string_view missing_flag; // set if it was built wholly without frame pointers
    bool is_relocatable = false;
    bool uses_orc = false;        // so that its findings don't harm the kernel's own stacks
    bool has_judged_call = false; // even in a function that was not analysed to its end
    FunctionCounts counts;
    std::vector<FrameFinding> findings; // this and the next are in address order
    std::vector<Omission> omissions;
};

// A stable key for programs, and the words for people.
struct KeyedText {
    std::string_view key, text;
};

KeyedText wording(Fault fault); // objtool's
KeyedText wording(Hint hint);
KeyedText wording(Doubt doubt);

} // namespace perfplug::check
