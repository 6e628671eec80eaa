// SPDX-License-Identifier: MIT
// The paths through a function that are still to be followed, the surest first.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace perfplug {

// Why a path may never be taken. What follows a call that never returns is another block, which a
// jump reaches with a state of its own: so that jump must get there first.
enum class Unsure : uint8_t { after_call, after_exception, dead };

template <class Path>
class Worklist {
public:
    Path& add(const Path& path) { return sure_.emplace_back(path); }
    void drop_last() { sure_.pop_back(); }
    // Those of one kind are taken by `order`, and then as they came.
    void defer(const Path& path, Unsure why, size_t order = 0) {
        deferred_.emplace(std::pair(why, order), path);
    }

    // Takes the newest sure path, or else the first deferred one, of a kind up to `last`.
    bool take(Path& path, Unsure last = Unsure::dead) {
        if (!sure_.empty()) {
            path = std::move(sure_.back());
            sure_.pop_back();
            return true;
        }
        if (deferred_.empty() || deferred_.begin()->first.first > last) return false;
        path = std::move(deferred_.extract(deferred_.begin()).mapped());
        return true;
    }

    size_t size() const { return sure_.size() + deferred_.size(); }
    void clear() {
        sure_.clear();
        deferred_.clear();
    }

private:
    std::vector<Path> sure_;
    std::multimap<std::pair<Unsure, size_t>, Path> deferred_;
};

} // namespace perfplug
