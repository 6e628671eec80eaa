// SPDX-License-Identifier: MIT
#include "common/perf-data/repaired-chain.h"

#include <linux/perf_event.h>

#include <random>

#include "tests/support/unit-test.h"

using namespace perfplug;

namespace {

using Words = std::vector<uint64_t>;
constexpr uint64_t user = PERF_CONTEXT_USER, kernel = PERF_CONTEXT_KERNEL, hv = PERF_CONTEXT_HV;

void check_stored_as(const RepairedChain& chain, const Words& wanted) {
    Words words;
    encode_chain(chain, words);
    ck_assert(words == wanted);
    RepairedChain decoded;
    decode_chain(wanted, decoded);
    ck_assert(decoded == chain);
}

constexpr ChainEntry leaf{0x1000, PERFPLUG_USER, PERFPLUG_INTERRUPTED};

ChainEntry random_entry(std::mt19937& random) {
    ChainEntry entry;
    entry.context = random() % (PERFPLUG_HYPERVISOR + 1);
    entry.origin = random() % (PERFPLUG_TRUNCATED + 1);
    if (entry.origin >= PERFPLUG_MISSING) {
        entry.reason = random() % (PERFPLUG_NO_CHAIN + 1);
        return entry;
    }
    entry.address = random() % 0x2000; // often that of a marker
    entry.role = random() % (PERFPLUG_FUNCTION + 1);
    if (entry.origin == PERFPLUG_INFERRED) entry.reason = PERFPLUG_FRAMELESS;
    return entry;
}

} // namespace

// The words in these tests are the stored format: they may never change.
TEST(a_whole_chain_begins_with_two_user_words) {
    check_stored_as({{leaf, {0x2000}}}, {user, user, 0x1000, 0x2000});
    check_stored_as({{{0x9000, PERFPLUG_KERNEL, PERFPLUG_INTERRUPTED}, leaf}},
                    {kernel, 0x9000, user, 0x1000});
}

TEST(repeats_of_the_context_tell_origin_and_role) {
    const ChainEntry call{0x2000, PERFPLUG_USER, PERFPLUG_RETURN_ADDRESS, PERFPLUG_INFERRED,
                          PERFPLUG_FRAMELESS};
    const ChainEntry function{0x3000, PERFPLUG_USER, PERFPLUG_FUNCTION, PERFPLUG_INFERRED,
                              PERFPLUG_FRAMELESS};
    check_stored_as(
        {{leaf, call, function, leaf}, PERFPLUG_MENDED, PERFPLUG_FRAMELESS},
        {user, user, 0x1000, user, 0x2000, user, user, 0x3000, user, user, user, 0x1000});
}

TEST(markers_are_low_addresses) {
    const ChainEntry missing{.origin = PERFPLUG_MISSING, .reason = PERFPLUG_FRAMELESS};
    const ChainEntry truncated{.origin = PERFPLUG_TRUNCATED, .reason = PERFPLUG_DEPTH_LIMIT};
    check_stored_as({{leaf, missing, truncated}, PERFPLUG_MARKED, PERFPLUG_FRAMELESS},
                    {user, user, 0x1000, 0xe02, 0xf05});
}

TEST(a_verdict_that_no_entry_shows_comes_last) {
    // 1 + 2 + 4 * 8 = 35 = 2 + 2 * 3 + 3 * 9
    check_stored_as({{leaf}, PERFPLUG_UNCHECKED, PERFPLUG_NO_BINARY},
                    {user, user, 0x1000, kernel, kernel, hv});
}

TEST(any_chain_reads_back_as_it_was_written) {
    std::mt19937 random(1);
    for (int round = 0; round < 20000; ++round) {
        RepairedChain chain, decoded;
        for (size_t count = random() % 6; count > 0; --count)
            chain.entries.push_back(random_entry(random));
        chain.verdict = random() % (PERFPLUG_MARKED + 1);
        chain.reason = random() % (PERFPLUG_NO_CHAIN + 1);
        Words words;
        encode_chain(chain, words);
        decode_chain(words, decoded);
        if (decoded != chain) ck_abort_msg("round %d", round);
    }
}
