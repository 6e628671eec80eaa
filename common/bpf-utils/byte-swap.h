// SPDX-License-Identifier: MIT
// Brings a program's info from the other byte order to ours.
#pragma once

#include <span>

#include "common/bpf-utils/prog-arrays.h"

namespace perfplug::bpf {

void swap_info(bpf_prog_info& info);

void swap_units(std::span<uint8_t> array, Unit unit);

} // namespace perfplug::bpf
