// SPDX-License-Identifier: MIT
// How to read the stack of a sleeping thread. Each pattern is in RE2's syntax, and must match all
// of a function's NAME, or of NAME@HOME: its script or else its binary. An unknown name is empty.
#pragma once

#include <span>
#include <string_view>

namespace perfplug {

// A thread that waits for work, and not in the middle of it. In doubt, a thread is not idle.
struct IdleRule {
    std::string_view callee;          // the function that blocked, or any that it called
    std::string_view function = ".*"; // that blocked; "" if all named ones are native wrappers
    std::string_view caller = ".*";   // of that; "" if it has none
};

struct WaitRules {
    // They wait on their caller's behalf, so it is the caller that blocked.
    std::string_view wrappers{};
    // Wrappers that use a lock or a poll to wait for a time, or for another thread to end.
    std::string_view timers{}, joins{};
    std::string_view glue{}; // what a compiler puts between a function and its caller
    std::span<const IdleRule> idle{};
};

} // namespace perfplug
