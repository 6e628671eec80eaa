// SPDX-License-Identifier: MIT
#include "common/check/causes.h"

#include <utility>

namespace perfplug::check {
namespace {

// This is below 100, since alloca and over-aligned variables force a frame under any flags.
constexpr uint64_t frameless_percent_without_flag = 75;

struct Helper {
    std::string_view fragment; // of its name
    Hint hint;
};

constexpr Helper helpers[] = {
    {"__llvm_gcov_", Hint::gcov},
    {"_sub_I_00100_", Hint::gcov},
    {"_sub_D_00100_", Hint::gcov},
    {"san.module_ctor", Hint::sanitizer},
    {"san.module_dtor", Hint::sanitizer},
    {"sancov.module_ctor", Hint::sanitizer},
    {"_sub_I_00099_", Hint::sanitizer},
    {"_sub_D_00099_", Hint::sanitizer},
    {"__clang_call_terminate", Hint::clang_terminate},
};

Hint hint_by_name(std::string_view name) {
    for (const Helper& helper : helpers)
        if (name.find(helper.fragment) != name.npos) return helper.hint;
    return Hint::none;
}

} // namespace

bool is_built_without_frames(const Image& image, const CheckedFunctions& functions,
                             std::span<const FunctionOutcome> outcomes) {
    uint64_t callers = 0, frameless = 0, prepared = 0;
    bool has_met_guess = false;
    for (const CheckedFunction& function : functions.all()) {
        const FunctionOutcome& outcome = outcomes[functions.index_of(function)];
        if (!outcome.calls || image.is_runtimes(function.start) ||
            hint_by_name(function.name) != Hint::none)
            continue;
        if (function.is_guess() && !outcome.has(Fault::no_frame)) {
            // The first such function doesn't count: every linked file has __do_global_dtors_aux.
            callers += std::exchange(has_met_guess, true);
            continue;
        }
        if (!is_compiled(function, image)) continue;
        ++callers;
        for (const Violation& violation : outcome.violations) {
            if (violation.fault != Fault::no_frame) continue;
            ++frameless;
            prepared += !violation.is_unprepared;
        }
    }
    // A compiler aligns the stack for a call, and inline assembly doesn't. The kernel needs no
    // alignment, so there only the number of such calls points to the compiler.
    const bool is_telling = prepared > 0 || (image.is_kernel() && frameless > 1);
    return is_telling && frameless * 100 >= callers * frameless_percent_without_flag;
}

Hint hint_for(const Violation& violation, const CheckedFunction& function, const Image& image,
              bool is_built_without_frames) {
    if (violation.fault != Fault::no_frame) return Hint::none;
    if (const Hint hint = hint_by_name(function.name); hint != Hint::none)
        return is_built_without_frames ? Hint::none : hint;
    // The kernel's calls need no alignment, and a module mixes C with assembly. There, only the
    // compiler's call of __fentry__ tells that a function is C.
    if (image.is_kernel() && !violation.follows_tracing_call) return Hint::none;
    const bool is_hidden_call = violation.is_unprepared && !is_built_without_frames &&
                                is_compiled(function, image) && !image.is_runtimes(function.start);
    return is_hidden_call ? Hint::inline_assembly : Hint::none;
}

} // namespace perfplug::check
