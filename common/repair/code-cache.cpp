// SPDX-License-Identifier: MIT
#include "common/repair/code-cache.h"

namespace perfplug {

void CodeCache::say_what_was_given_up() const {
    for (size_t what = 0; what < std::size(given_up_words); ++what) {
        const auto times_in = [&](const BinaryIndex& code) {
            return code.times_given_up(GivenUp(what));
        };
        uint64_t times = 0, files = 0;
        size_t worst = 0;
        for (size_t i = 0; i < codes_.size(); ++i) {
            times += times_in(codes_[i]);
            files += times_in(codes_[i]) > 0;
            if (times_in(codes_[i]) > times_in(codes_[worst])) worst = i;
        }
        if (!times) continue;
        host_.say(PERFPLUG_DEBUG, "gave up: {} {}: {}, {}in {}", given_up_words[what].name, times,
                  given_up_words[what].why, files > 1 ? "most often " : "", paths_[worst]);
    }
}

} // namespace perfplug
