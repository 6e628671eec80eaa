// SPDX-License-Identifier: MIT
#include "common/perf-data/attr.h"

#include <array>

#include "tests/support/unit-test.h"

using namespace perfplug;

namespace {

constexpr size_t flags_offset = 40;

} // namespace

// A big-endian compiler puts `disabled` in the first byte's top bit, and precise_ip's high bit in
// the second byte's last.
TEST(bit_fields_of_a_big_endian_attr) {
    std::array<uint8_t, PERF_ATTR_SIZE_VER0> stored{};
    store<uint64_t>(&stored[offsetof(perf_event_attr, config)], 0x1122, std::endian::big);
    stored[flags_offset] = 0x84;
    stored[flags_offset + 1] = 0x01;
    stored[flags_offset + 2] = 0x20;

    const perf_event_attr attr = decode_attr(stored, std::endian::big);
    ck_assert(attr.disabled && attr.exclude_kernel && attr.sample_id_all && !attr.inherit);
    ck_assert_uint_eq(attr.precise_ip, 2);
    ck_assert_uint_eq(attr.config, 0x1122);
    ck_assert_uint_eq(attr.branch_sample_type, 0);

    decltype(stored) again{};
    encode_attr(attr, again, std::endian::big);
    ck_assert(again == stored);
}

TEST(flags_of_a_branch_in_both_byte_orders) {
    // Mispredicted, after 0x1234 cycles, and a branch of type 3.
    for (const auto& [order, flags] : {std::pair(std::endian::little, uint64_t{0x312341}),
                                       std::pair(std::endian::big, uint64_t{0x812343} << 40)}) {
        const auto entry = std::bit_cast<perf_branch_entry>(
            std::array<uint64_t, 3>{0, 0, native_branch_flags(flags, order)});
        ck_assert(entry.mispred && !entry.predicted);
        ck_assert_uint_eq(entry.cycles, 0x1234);
        ck_assert_uint_eq(entry.type, 3);
    }
}
