// SPDX-License-Identifier: MIT
// FEATURE_JIT_NAMES: a list of strings like FEATURE_CMDLINE's. The first is the version, and then
// come pairs of a perf map's path and its text. docs/repaired-files.md is the specification.
#pragma once

#include "common/perf-data/header.h"

namespace perfplug {

using JitMapTexts = decltype(Header::jit_maps);

std::vector<uint8_t> encode_jit_names(const JitMapTexts& maps, std::endian order);
// Nothing from a later version. Throws OutOfBounds.
JitMapTexts decode_jit_names(Cursor& section);

} // namespace perfplug
