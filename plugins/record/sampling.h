// SPDX-License-Identifier: MIT
// The rate, the size of the stack dump and the size of the buffers, which limit each other.
#pragma once

#include <cstdint>
#include <optional>

namespace perfplug::record {

struct MachineLimits {
    uint32_t cpus = 1;
    uint32_t page_size = 4096;
    uint32_t highest_rate = UINT32_MAX;
    uint64_t lockable_bytes = UINT64_MAX; // for the buffers of all CPUs
};
MachineLimits limits_of_this_machine();

inline constexpr uint32_t full_dump = 65528; // the kernel's limit

// What the user has settled.
struct SamplingWishes {
    std::optional<uint32_t> rate;      // in hertz; 0 if events are counted, at no known rate
    std::optional<uint32_t> dump_size; // 0 if there is none
    bool sizes_buffers = false;
    bool is_system_wide = false;
};

struct Sampling {
    uint32_t rate = 0, dump_size = 0;
    uint32_t buffer_pages = 0; // for each CPU
    bool is_cramped = false;   // the rate or the dump gave way to the limit on locked memory
};
Sampling choose_sampling(const MachineLimits& limits, const SamplingWishes& wishes);

// The size of each CPU's buffer for mappings and tasks.
uint32_t side_band_pages_beside(uint32_t buffer_pages, const MachineLimits& limits);
constexpr uint32_t switch_pages_beside(uint32_t side_band_pages) {
    return (side_band_pages + 1) / 2;
}

// The size of each CPU's buffer for switches, where every one counts.
uint32_t wait_pages_beside(uint32_t buffer_pages, uint32_t side_band_pages,
                           const MachineLimits& limits);

// After the kernel has refused them: lowers the limit so that the buffers halve. False if they
// can't.
bool shrink_buffers(MachineLimits& limits, const SamplingWishes& wishes);

} // namespace perfplug::record
