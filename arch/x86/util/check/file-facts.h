// SPDX-License-Identifier: MIT
#pragma once

#include "arch/x86/util/check/kernel-tables.h"
#include "arch/x86/util/check/survey.h"

namespace perfplug::x86::validator {

// All that is known of a file before any path is walked. Threads share it.
struct FileFacts {
    const check::Image& image;
    const check::CheckedFunctions& functions;
    const check::Callees& callees;
    const check::LandingPads& pads;
    const KernelTables& kernel;
    const Survey& survey;
    bool wants_paths = false;
};

} // namespace perfplug::x86::validator
