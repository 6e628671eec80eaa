// SPDX-License-Identifier: MIT
// To get huge pages for its code, a program copies it to other memory and moves that over the
// original. The code is still the file's, though no record says so any more.
#pragma once

#include <functional>

#include "host/process/address-space.h"

namespace perfplug {

// The parts of files' code that `copy` is such a copy of. `is_jit_process` is asked only in doubt.
std::vector<Mapping> text_under(const Mapping& copy, const AddressSpace& space,
                                const std::function<bool()>& is_jit_process);

// perf lists a process that it attaches to by address: the head of the file's code, the copy, and
// the tail. Gives the file's mapping for that copy if `tail` is such a one.
std::optional<Mapping> text_before(const Mapping& tail, const AddressSpace& space);

} // namespace perfplug
