// SPDX-License-Identifier: MIT
// The ways in which a search of a binary can give up. Each leaves a marker or a plainer answer,
// never a guess, and is counted for `-v`.
#pragma once

#include <cstdint>
#include <string_view>

namespace perfplug {

enum class GivenUp : uint8_t {
    forward_search,
    backward_search,
    pointer_callers,
    unseen_pointer,
    large_binary,
    absent_binary,
    unread_code,
    long_function,
    shared_frame,
    jit_bytes,
    runtime_table,
    inlined_calls,
};

struct GivenUpWords {
    std::string_view name, why;
};

// In the enum's order. docs/repair.md has the limits.
constexpr GivenUpWords given_up_words[] = {
    {"forward_search", "a call leads to too many functions"},
    {"backward_search", "too many functions lead to a leaf"},
    {"pointer_callers", "too many functions may call a pointer"},
    {"unseen_pointer", "a pointer that no file shows may lead to a leaf"},
    {"large_binary", "a search met a large binary without frame pointers"},
    {"absent_binary", "a call may lead through a binary that is absent"},
    {"unread_code", "a search met code that belongs to no known function"},
    {"long_function", "a function is too long to be followed"},
    {"shared_frame", "the interpreter's frame was not found above its generated code"},
    {"jit_bytes", "the recorded bytes of generated code can't be what ran"},
    {"runtime_table", "the runtime's table of functions has an unknown layout"},
    {"inlined_calls", "the runtime's table of inlined calls was not found"},
};

} // namespace perfplug
