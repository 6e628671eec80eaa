// SPDX-License-Identifier: MIT
#include "common/base/sorted.h"

#include <numeric>

namespace perfplug {

std::vector<size_t> stable_order(size_t count, absl::FunctionRef<bool(size_t, size_t)> is_before) {
    std::vector<size_t> positions(count);
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::stable_sort(positions, is_before);
    return positions;
}

} // namespace perfplug
