// SPDX-License-Identifier: MIT
// How many of a profile's samples have stacks that can be trusted, and which code spoiled the rest.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "common/plugin/host.h"

namespace perfplug {

struct VerdictWords {
    perfplug_verdict verdict;
    std::string_view key; // for programs
    std::string_view label;
    std::string_view meaning;
};

// In the order in which reports list them.
constexpr VerdictWords all_verdicts[] = {
    {PERFPLUG_WHOLE, "whole", "whole", "right as recorded"},
    {PERFPLUG_MENDED, "mended", "mended", "wrong as recorded, and repaired"},
    {PERFPLUG_MARKED, "marked", "marked", "broken: shows [missing] or [truncated]"},
    {PERFPLUG_UNCHECKED, "unchecked", "not checkable", "not verified, and may be wrong"},
};

struct ReasonWords {
    std::string_view key; // for programs
    std::string_view why;
};

// A value from a later ABI reads as "not checkable", or as no reason.
const VerdictWords& verdict_words(int verdict);
ReasonWords reason_words(int reason);
// The verdict's key, or "unsampled" for what is no stack.
std::string_view verdict_key(int verdict, int reason);

constexpr const char* unnamed_culprit = "[unknown]";

struct Culprit {
    std::string function;
    uint64_t samples = 0;
};

// The stacks that one module spoiled in one way.
struct Cause {
    perfplug_verdict verdict = PERFPLUG_UNCHECKED;
    int reason = PERFPLUG_NO_REASON;
    int method = PERFPLUG_BY_FRAME_POINTER;
    std::string module; // "" if no code is to blame
    uint32_t module_kind = PERFPLUG_MODULE_USER;
    uint64_t samples = 0;
    std::vector<Culprit> culprits;     // most samples first
    FrameId frame = PERFPLUG_NO_FRAME; // the culprit with the most samples, if code is to blame

    bool names_functions() const {
        return culprits.size() > 1 ||
               (!culprits.empty() && culprits[0].function != unnamed_culprit);
    }
};

// Whether all samples stand for spans of wall-clock time, and weigh that.
bool is_wall_time(const perfplug_profile& profile, std::span<const perfplug_tally* const> tallies);

// One long sleep outweighs a thousand short ones. So for wall-clock time, this is a profile whose
// numbers of samples are nanoseconds; any other stays as it is.
class CountedByTime {
public:
    explicit CountedByTime(const perfplug_profile& profile);
    CountedByTime(const CountedByTime&) = delete;

    const perfplug_profile& profile() const { return profile_; }

private:
    perfplug_profile profile_;
    std::vector<perfplug_tally> tallies_;
    std::vector<const perfplug_tally*> pointers_;
};

struct StackHealth {
    uint64_t samples = 0;     // without those that stand for unsampled time
    bool counts_time = false; // all numbers of samples are nanoseconds, from a CountedByTime
    std::array<uint64_t, std::size(all_verdicts)> by_verdict{};
    std::vector<Cause>
        causes; // most samples first, but the mended after the rest, and trifles last

    uint64_t trusted() const { return by_verdict[PERFPLUG_WHOLE] + by_verdict[PERFPLUG_MENDED]; }
    bool is_trifle(uint64_t count) const { return double(count) * 1000 < double(samples); }
    std::string describe(uint64_t count) const; // "12 samples" or "1.50 s"
};

// `find_culprit`, if it is given, is asked about the stacks that name none.
StackHealth assess_stacks(const Host& host, const perfplug_profile& profile,
                          const std::function<FrameId(const perfplug_stack&)>& find_culprit = {});

} // namespace perfplug
