// SPDX-License-Identifier: MIT
#include "plugins/record/sampling.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// Rates are odd, so that they don't keep step with a program's timers. The usual one costs
// a busy CPU about a twentieth of its time.
constexpr uint32_t usual_rate = 699, modest_rate = 249, lowest_rate = 49;
// One thread unwinds the dumps of all CPUs.
constexpr uint32_t most_samples_a_second = 8000;
constexpr uint32_t smallest_dump = 16384;
// Counted events, such as switches, come in bursts.
constexpr uint32_t dump_of_counted_events = 32768;
constexpr uint64_t largest_buffer = 16 << 20, largest_buffers_together = 64 << 20;
constexpr uint64_t smallest_side_band = 16 << 10, largest_side_band = 1 << 20;
// On a busy machine, the reader of the buffers may wait this long for a CPU.
constexpr uint64_t milliseconds_to_buffer = 32;

// A command rarely keeps all CPUs of a large machine busy.
uint32_t default_rate(const MachineLimits& limits, bool is_system_wide) {
    const uint32_t share = std::max(most_samples_a_second / limits.cpus, 1U) - 1;
    return is_system_wide ? std::clamp(share | 1, lowest_rate, usual_rate)
                          : std::clamp(2 * share + 1, modest_rate, usual_rate);
}

uint64_t lockable_pages_a_cpu(const MachineLimits& limits) {
    return limits.lockable_bytes / limits.cpus / limits.page_size;
}

// A buffer is a power of two of pages, and one more for its header.
uint32_t pages_within(uint64_t wanted_bytes, uint64_t taken_pages, const MachineLimits& limits) {
    const uint64_t allowed = lockable_pages_a_cpu(limits);
    const uint64_t left = allowed - std::min(allowed, taken_pages + 1);
    return std::bit_floor(std::max<uint64_t>(std::min(wanted_bytes / limits.page_size, left), 1));
}

uint64_t least_side_band_pages(const MachineLimits& limits) {
    return std::max<uint64_t>(smallest_side_band / limits.page_size, 1);
}

uint64_t side_band_cost(uint64_t pages) {
    return pages + 1 + switch_pages_beside(pages) + 1;
}

uint32_t buffer_pages(const MachineLimits& limits) {
    const uint64_t wanted =
        std::clamp<uint64_t>(largest_buffers_together / limits.cpus, 2 << 20, largest_buffer);
    return pages_within(wanted, side_band_cost(least_side_band_pages(limits)), limits);
}

} // namespace

MachineLimits limits_of_this_machine() {
    constexpr int64_t usual_kibibytes = 516;
    MachineLimits limits;
    limits.cpus = std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
    limits.page_size = sysconf(_SC_PAGESIZE);
    limits.highest_rate = kernel_setting("perf_event_max_sample_rate").value_or(UINT32_MAX);
    rlimit locked{};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    const bool is_unlimited = locked.rlim_max == RLIM_INFINITY ||
                              status_has_bit(getpid(), "CapEff", CAP_IPC_LOCK) ||
                              kernel_setting("perf_event_paranoid") == -1;
    const uint64_t for_each_cpu = kernel_setting("perf_event_mlock_kb").value_or(usual_kibibytes);
    if (!is_unlimited) limits.lockable_bytes = (for_each_cpu << 10) * limits.cpus + locked.rlim_max;
    return limits;
}

// Whole stacks matter more than many samples, so the rate gives way before the dump does.
Sampling choose_sampling(const MachineLimits& limits, const SamplingWishes& wishes) {
    Sampling sampling;
    sampling.buffer_pages = buffer_pages(limits);
    sampling.rate = wishes.rate.value_or(
        std::min(default_rate(limits, wishes.is_system_wide), limits.highest_rate));
    sampling.dump_size =
        wishes.dump_size.value_or(sampling.rate ? full_dump : dump_of_counted_events);

    const uint64_t buffer = uint64_t{sampling.buffer_pages} * limits.page_size;
    const auto overflows = [&] {
        const uint64_t bytes_a_second = uint64_t{sampling.rate} * sampling.dump_size;
        return !wishes.sizes_buffers && bytes_a_second * milliseconds_to_buffer / 1000 > buffer;
    };
    for (; !wishes.rate && sampling.rate > modest_rate && overflows(); sampling.is_cramped = true)
        sampling.rate = std::max(sampling.rate / 2 | 1, modest_rate);
    for (; !wishes.dump_size && sampling.dump_size > smallest_dump && overflows();
         sampling.is_cramped = true)
        sampling.dump_size = std::bit_ceil(sampling.dump_size) / 2;
    return sampling;
}

uint32_t side_band_pages_beside(uint32_t buffer_pages, const MachineLimits& limits) {
    uint64_t pages = std::min<uint64_t>(buffer_pages, largest_side_band / limits.page_size);
    while (pages > 0 && buffer_pages + 1 + side_band_cost(pages) > lockable_pages_a_cpu(limits))
        pages /= 2;
    return std::max(pages, least_side_band_pages(limits));
}

uint32_t wait_pages_beside(uint32_t buffer_pages, uint32_t side_band_pages,
                           const MachineLimits& limits) {
    const uint64_t wanted = uint64_t{buffer_pages} * limits.page_size / 4;
    return std::max(pages_within(wanted, buffer_pages + 1 + side_band_pages + 1, limits),
                    switch_pages_beside(side_band_pages));
}

bool shrink_buffers(MachineLimits& limits, const SamplingWishes& wishes) {
    constexpr uint64_t smallest_buffer = 128 << 10; // for a sample with the largest dump
    const uint64_t size = uint64_t{buffer_pages(limits)} * limits.page_size;
    if (wishes.sizes_buffers || size <= smallest_buffer) return false;
    limits.lockable_bytes = size * limits.cpus; // leaves no room for the header
    return true;
}

} // namespace perfplug::record
