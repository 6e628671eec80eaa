// SPDX-License-Identifier: MIT
// The report on wall-clock time, as text and as JSON.
#pragma once

#include "plugins/report/views.h"
#include "plugins/report/wall-time.h"

namespace perfplug {

struct WallView {
    TableView table;
    const WallTime& time;
};

void print(Screen& screen, const WallView& view);
std::string as_json(const WallView& view);

} // namespace perfplug
