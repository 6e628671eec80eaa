// SPDX-License-Identifier: MIT
// The arrays that a bpf_prog_info points to, and where it describes each.
#pragma once

#include <linux/bpf.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace perfplug::bpf {

// In the order of the bits of perf's mask.
enum class ProgArray : uint8_t {
    jited_insns,
    xlated_insns,
    map_ids,
    jited_ksyms,
    jited_func_lens,
    func_info,
    line_info,
    jited_line_info,
    prog_tags,
};

constexpr uint64_t bit_of(ProgArray array) {
    return uint64_t{1} << static_cast<unsigned>(array);
}

// What an array is made of, for a change of byte order.
enum class Unit : uint8_t { byte = 1, word32 = 4, word64 = 8, instruction = 0 };

struct ArrayDescriptor {
    ProgArray array;
    // Offsets in bpf_prog_info. `record_size_at` is 0 if the size is fixed.
    uint16_t pointer_at, count_at, record_size_at;
    uint16_t record_size; // the fixed size, or else the least that the kernel has ever used
    Unit unit;
};

#define AT(member) offsetof(bpf_prog_info, member)
inline constexpr std::array<ArrayDescriptor, 9> prog_arrays{{
    {ProgArray::jited_insns, AT(jited_prog_insns), AT(jited_prog_len), 0, 1, Unit::byte},
    {ProgArray::xlated_insns, AT(xlated_prog_insns), AT(xlated_prog_len), 0, 1, Unit::instruction},
    {ProgArray::map_ids, AT(map_ids), AT(nr_map_ids), 0, 4, Unit::word32},
    {ProgArray::jited_ksyms, AT(jited_ksyms), AT(nr_jited_ksyms), 0, 8, Unit::word64},
    {ProgArray::jited_func_lens, AT(jited_func_lens), AT(nr_jited_func_lens), 0, 4, Unit::word32},
    {ProgArray::func_info, AT(func_info), AT(nr_func_info), AT(func_info_rec_size), 8,
     Unit::word32},
    {ProgArray::line_info, AT(line_info), AT(nr_line_info), AT(line_info_rec_size), 16,
     Unit::word32},
    {ProgArray::jited_line_info, AT(jited_line_info), AT(nr_jited_line_info),
     AT(jited_line_info_rec_size), 8, Unit::word64},
    {ProgArray::prog_tags, AT(prog_tags), AT(nr_prog_tags), 0, BPF_TAG_SIZE, Unit::byte},
}};
#undef AT

constexpr uint64_t all_prog_arrays = (uint64_t{1} << prog_arrays.size()) - 1;

} // namespace perfplug::bpf
