// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <utility>

#include "common/base/hash-map.h"

namespace perfplug::record {

// The names of unrecorded wakers that a stream has been told. Nothing tells of their exits, so the
// table starts again when it is full.
class ToldNames {
public:
    // False if the stream has that name for the thread already.
    bool add(int32_t tid, std::string_view name) {
        constexpr size_t most_remembered = 4096;
        if (names_.size() == most_remembered) names_.clear();
        return std::exchange(names_[tid], name) != name;
    }

private:
    HashMap<int32_t, std::string> names_;
};

} // namespace perfplug::record
