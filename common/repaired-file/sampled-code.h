// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"
#include "common/perf-data/code-names.h"
#include "common/plugin/host.h"

namespace perfplug {

// Notes the places in the stacks that are written, and names them at the end, when reading DWARF no
// longer holds up a recording.
class SampledCode {
public:
    void add(const perfplug_frame& frame);
    CodeNames name(const Host& host) const;

private:
    // BPF and JIT code have records of their own.
    HashMap<const perfplug_module*, HashSet<std::pair<uint64_t, uint8_t>>>
        places_; // offsets and roles
};

} // namespace perfplug
