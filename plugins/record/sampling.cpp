// SPDX-License-Identifier: MIT
#include "plugins/record/sampling.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <filesystem>

#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// Rates are odd, so that they don't keep step with a program's timers. The usual one costs
// a busy CPU about a twentieth of its time.
constexpr uint32_t usual_rate = 699, modest_rate = 249, lowest_rate = 49;
// One perf and one pipe carry the dumps of all CPUs.
constexpr uint32_t most_samples_a_second = 8000;
constexpr uint32_t full_dump = 65528, smallest_dump = 16384;
// Counted events, such as switches, come in bursts.
constexpr uint32_t dump_of_counted_events = 32768;
constexpr uint64_t largest_buffer = 16 << 20, largest_buffers_together = 64 << 20;
// On a busy machine, perf may wait this long for a CPU.
constexpr uint64_t milliseconds_to_buffer = 32;

// A command rarely keeps all CPUs of a large machine busy.
uint32_t default_rate(const MachineLimits& limits, bool is_system_wide) {
    const uint32_t share = std::max(most_samples_a_second / limits.cpus, 1U) - 1;
    return is_system_wide ? std::clamp(share | 1, lowest_rate, usual_rate)
                          : std::clamp(2 * share + 1, modest_rate, usual_rate);
}

// A buffer is a power of two of pages, and one more for its header.
uint32_t buffer_pages(const MachineLimits& limits) {
    const uint64_t wanted =
        std::clamp<uint64_t>(largest_buffers_together / limits.cpus, 2 << 20, largest_buffer);
    const uint64_t allowed = limits.lockable_bytes / limits.cpus / limits.page_size;
    return std::bit_floor(std::min(wanted / limits.page_size, std::max<uint64_t>(allowed, 2) - 1));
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

// With two kinds of core, perf would record two events, each with a part of the profile.
bool has_uniform_counters() {
    namespace fs = std::filesystem;
    std::error_code ignored;
    unsigned kinds = 0;
    for (const auto& source : fs::directory_iterator("/sys/bus/event_source/devices", ignored))
        kinds += source.path().filename() == "cpu" || fs::exists(source.path() / "cpus", ignored);
    return kinds == 1;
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

} // namespace perfplug::record
