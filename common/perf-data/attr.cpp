// SPDX-License-Identifier: MIT
#include "common/perf-data/attr.h"

#include <linux/hw_breakpoint.h>

#include <array>

namespace perfplug {
namespace {

// The sizes of perf_event_attr's members, from `type` to `config3`.
constexpr std::array<uint8_t, 23> attr_member_sizes = {4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8,
                                                       8, 4, 4, 8, 4, 2, 2, 4, 4, 8, 8};
constexpr size_t attr_flags_offset = offsetof(perf_event_attr, read_format) + word_size;

// Widths of bit fields; the bits that follow are taken one by one.
constexpr std::array<uint8_t, 16> attr_flag_widths = {1, 1, 1, 1, 1, 1, 1, 1,
                                                      1, 1, 1, 1, 1, 1, 1, 2};
constexpr std::array<uint8_t, 9> branch_flag_widths = {1, 1, 1, 1, 16, 4, 2, 4, 3};

// Moves each bit field from where `from` has it to where the other byte order has it.
uint64_t mirror_fields(uint64_t word, Bytes widths, std::endian from) {
    constexpr unsigned word_bits = 64;
    uint64_t mirrored = 0;
    for (unsigned field = 0, low = 0; low < word_bits; ++field) {
        const unsigned width = field < widths.size() ? widths[field] : 1;
        const unsigned high = word_bits - low - width;
        const uint64_t mask = (uint64_t{1} << width) - 1;
        mirrored |= from == std::endian::little ? (word >> low & mask) << high
                                                : (word >> high & mask) << low;
        low += width;
    }
    return mirrored;
}

uint64_t native_fields(uint64_t word, Bytes widths, std::endian order) {
    return order == std::endian::native ? word : mirror_fields(word, widths, order);
}

// Rewrites an attr from one byte order to the other.
void turn_attr(perf_event_attr& attr, std::endian from) {
    const std::span<uint8_t> bytes(reinterpret_cast<uint8_t*>(&attr), sizeof attr);
    uint8_t* flags = &bytes[attr_flags_offset];
    store(flags, mirror_fields(load<uint64_t>(flags, from), attr_flag_widths, from), from);
    size_t offset = 0;
    for (const size_t size : attr_member_sizes) {
        if (offset + size <= bytes.size()) std::ranges::reverse(bytes.subspan(offset, size));
        offset += size;
    }
}

struct Cache {
    const char* name;
    std::array<bool, PERF_COUNT_HW_CACHE_OP_MAX> counts; // loads, stores, prefetches
};
constexpr std::array<Cache, 7> caches = {{{"L1-dcache", {true, true, true}},
                                          {"L1-icache", {true, false, true}},
                                          {"LLC", {true, true, true}},
                                          {"dTLB", {true, true, true}},
                                          {"iTLB", {true, false, false}},
                                          {"branch", {true, false, false}},
                                          {"node", {true, true, true}}}};
constexpr std::array cache_accesses = {"loads", "stores", "prefetches"};
constexpr std::array cache_misses = {"load-misses", "store-misses", "prefetch-misses"};

std::string cache_event_name(uint64_t config) {
    const uint8_t cache = config, operation = config >> 8, result = config >> 16;
    if (cache >= caches.size()) return "unknown-ext-hardware-cache-type";
    if (operation >= cache_accesses.size()) return "unknown-ext-hardware-cache-op";
    if (result > PERF_COUNT_HW_CACHE_RESULT_MISS) return "unknown-ext-hardware-cache-result";
    if (!caches[cache].counts[operation]) return "invalid-cache";
    return fmt::format("{}-{}", caches[cache].name,
                       (result ? cache_misses : cache_accesses)[operation]);
}

std::string breakpoint_name(const perf_event_attr& attr) {
    std::string name = fmt::format("mem:0x{:x}:", attr.bp_addr);
    if (attr.bp_type & HW_BREAKPOINT_R) name += 'r';
    if (attr.bp_type & HW_BREAKPOINT_W) name += 'w';
    if (attr.bp_type & HW_BREAKPOINT_X) name += 'x';
    return name;
}

std::string modifiers(const perf_event_attr& attr) {
    std::string letters;
    const bool excludes_a_mode = attr.exclude_kernel || attr.exclude_user || attr.exclude_hv;
    if (excludes_a_mode) {
        if (!attr.exclude_kernel) letters += 'k';
        if (!attr.exclude_user) letters += 'u';
        if (!attr.exclude_hv) letters += 'h';
    }
    letters.append(attr.precise_ip, 'p');
    if (attr.exclude_host || attr.exclude_guest == (excludes_a_mode || attr.precise_ip)) {
        if (!attr.exclude_host) letters += 'H';
        if (!attr.exclude_guest) letters += 'G';
    }
    return letters.empty() ? letters : ":" + letters;
}

} // namespace

perf_event_attr decode_attr(Bytes stored, std::endian order) {
    perf_event_attr attr{};
    std::copy_n(stored.begin(), std::min(stored.size(), sizeof attr),
                reinterpret_cast<uint8_t*>(&attr));
    if (order != std::endian::native) turn_attr(attr, order);
    return attr;
}

void encode_attr(const perf_event_attr& attr, std::span<uint8_t> stored, std::endian order) {
    perf_event_attr turned = attr;
    if (order != std::endian::native) turn_attr(turned, std::endian::native);
    std::copy_n(reinterpret_cast<const uint8_t*>(&turned), std::min(stored.size(), sizeof turned),
                stored.begin());
}

uint64_t flag_bits(const perf_event_attr& attr) {
    constexpr std::endian ours = std::endian::native;
    const auto word =
        load<uint64_t>(reinterpret_cast<const uint8_t*>(&attr) + attr_flags_offset, ours);
    return ours == std::endian::little ? word : mirror_fields(word, attr_flag_widths, ours);
}

bool defers_user_chains(const perf_event_attr& attr) {
    return flag_bits(attr) >> 38 & 1;
}

void clear_deferral_flags(perf_event_attr& attr) {
    constexpr uint64_t little_endian_mask = uint64_t{3} << 38;
    const uint64_t mask = native_fields(little_endian_mask, attr_flag_widths, std::endian::little);
    uint8_t* flags = reinterpret_cast<uint8_t*>(&attr) + attr_flags_offset;
    store(flags, load<uint64_t>(flags, std::endian::native) & ~mask, std::endian::native);
}

uint64_t native_branch_flags(uint64_t flags, std::endian order) {
    return native_fields(flags, branch_flag_widths, order);
}

std::string name_from_attr(const perf_event_attr& attr) {
    const auto listed = [&](std::span<const char* const> names, const char* otherwise) {
        return attr.config < names.size() ? names[attr.config] : otherwise;
    };
    switch (attr.type) {
    case PERF_TYPE_HARDWARE:
        return listed(hardware_event_names, "unknown-hardware") + modifiers(attr);
    case PERF_TYPE_SOFTWARE:
        return listed(software_event_names, "unknown-software") + modifiers(attr);
    case PERF_TYPE_TRACEPOINT: return "unknown tracepoint";
    case PERF_TYPE_HW_CACHE: return cache_event_name(attr.config) + modifiers(attr);
    case PERF_TYPE_RAW: return fmt::format("raw 0x{:x}{}", attr.config, modifiers(attr));
    case PERF_TYPE_BREAKPOINT: return breakpoint_name(attr) + modifiers(attr);
    default: return fmt::format("unknown attr type: {}", attr.type);
    }
}

} // namespace perfplug
