// SPDX-License-Identifier: MIT
// What reports for people call frames, weights and shares.
#pragma once

#include <perfplug/plugin.h>

#include <string>
#include <string_view>

namespace perfplug {

// The function's name, else its module's in brackets, else "[unknown]".
std::string function_label(const perfplug_frame& frame, const perfplug_symbol& symbol);

// A function as tables and graphs know it.
struct FunctionIdentity {
    std::string name;            // as a programmer would type it
    std::string home;            // its binary or, for a function of a script, that
    bool is_in_language = false; // rather than native code, or a runtime's stub
};
FunctionIdentity identify(const perfplug_frame& frame, const perfplug_symbol& symbol);

// The same in another build or run: without a compiler's suffix such as .cold or .isra.0, an
// unnamed function's address, or the number and address of a class that a runtime has made.
std::string stable_name(std::string name);

// A language's nameless function goes by its line, as in (anonymous:12), which an edit above it
// changes.
std::string without_line(std::string name);

// An event's name without the likes of :u, which depend on who recorded.
std::string_view without_modifiers(std::string_view event);

// "count", "nanoseconds", "bytes", or a plugin's own.
std::string_view weight_unit(const perfplug_profile& profile, const perfplug_event& event);

// "1.25 s", or "3.4 ms" below a tenth of a second.
std::string seconds_text(uint64_t nanoseconds);

// "12.3%". Never rounds to none or to all.
std::string percent(uint64_t part, uint64_t whole);

} // namespace perfplug
