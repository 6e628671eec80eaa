// SPDX-License-Identifier: MIT
// The usual reasons for a finding.
#pragma once

#include "common/check/outcome.h"

namespace perfplug::check {

// Whether a compiler made the file, and was told to omit frame pointers.
bool is_built_without_frames(const Image& image, const CheckedFunctions& functions,
                             std::span<const FunctionOutcome> outcomes);

Hint hint_for(const Violation& violation, const CheckedFunction& function, const Image& image,
              bool is_built_without_frames);

// Whether a function is more likely a compiler's work than a person's.
inline bool is_compiled(const CheckedFunction& function, const Image& image) {
    return function.has_cfi || image.is_kernel() || image.names_its_compiler() ||
           image.is_runtimes(function.start);
}

} // namespace perfplug::check
