// SPDX-License-Identifier: MIT
// The programs in a recording's header. Each of its two sections starts with a u32 count:
//
//     BPF_PROG_INFO: that many ProgInfo blocks
//     BPF_BTF:       that many of u32 id, u32 size, raw BTF
#pragma once

#include <map>

#include "common/bpf-utils/program.h"

namespace perfplug::bpf {

struct StoredPrograms {
    std::map<uint32_t, Program> by_id;
    bool is_damaged = false; // what could be read is there all the same
};

// Either section may be empty.
StoredPrograms read_stored_programs(Bytes info_section, Bytes btf_section, std::endian order);

} // namespace perfplug::bpf
