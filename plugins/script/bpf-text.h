// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "common/base/bytes.h"

namespace perfplug {

// The header's lines on BPF programs, from its two sections on them. Empty if built without libbpf.
std::string bpf_programs_text(Bytes info_section, Bytes btf_section, std::endian order);

} // namespace perfplug
