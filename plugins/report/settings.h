// SPDX-License-Identifier: MIT
// The options of `perfplug report`.
#pragma once

#include "common/profile/breakdown.h"

namespace perfplug {

extern const perfplug_option report_options[];

struct Settings {
    explicit Settings(const Host& host);

    Grouping grouping;
    Measure measure = Measure::self;
    const char *callers_of, *callees_of;
    std::vector<std::string> old_paths;
    bool is_sorted, is_absolute;
    std::optional<double> limit, threshold; // as shares from 0 to 1

    bool wants_trees() const { return callers_of || callees_of; }
    // Of wall-clock time, in place of the table.
    bool wants_waits() const { return !is_sorted && measure == Measure::self; }
    bool wants_threads() const {
        return std::ranges::all_of(grouping.keys, [](Key key) {
            return key == Key::thread || key == Key::comm || key == Key::process;
        });
    }
};

} // namespace perfplug
