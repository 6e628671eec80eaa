// SPDX-License-Identifier: MIT
#pragma once

#include <linux/perf_event.h>

#include "common/plugin/host.h"

namespace perfplug {

// The lines, each starting with #, that `perf script --header` prints first.
std::string header_text(const Host& host, const perfplug_recording& recording);

// ", type = 1, size = 128, ...": the members that are not zero, as perf 6.1 lists them.
std::string attr_text(const perf_event_attr& attr);

// The header's lines on BPF programs, from its two sections on them. Empty if built without libbpf.
std::string bpf_programs_text(Bytes info_section, Bytes btf_section, std::endian order);

} // namespace perfplug
