// SPDX-License-Identifier: MIT
// Where the threads' wall-clock time went: the waits, with their callers and wakers, and the work.
#pragma once

#include <map>

#include "common/profile/breakdown.h"
#include "common/profile/time-split.h"

namespace perfplug {

// Some of a wait's time.
struct WaitPart {
    std::string waker; // "woken by NAME", or "" for a way to the function that blocked
    std::vector<std::string> functions; // innermost first
    uint64_t weight = 0;
    std::map<int32_t, std::string> threads{}; // names by tid: of the sleepers, or of the wakers
};

// The sleeps of one kind in one function, or all time that was spent waiting for a CPU.
struct WaitRow {
    perfplug_state kind = PERFPLUG_NO_STATE;
    bool is_idle = false;
    FunctionIdentity function{};
    uint64_t weight = 0;
    std::map<int32_t, std::string> threads{};
    std::vector<WaitPart> callers{}, wakers{}; // longest first
};

struct WallTime {
    std::vector<WaitRow> waits; // longest first
    std::vector<SubjectShare> running;
};

WallTime break_down_wall_time(Tallies tallies, Subjects& subjects, bool finds_wakers);

// For each of `shares`, whose keys are only those of threads. It puts the least idle first.
std::vector<TimeSplit> split_by_thread(Tallies tallies, Subjects& subjects,
                                       std::vector<SubjectShare>& shares);

} // namespace perfplug
