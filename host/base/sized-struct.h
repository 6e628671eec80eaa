// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "common/base/bytes.h"

namespace perfplug {

// Copies a struct of the ABI that may come from an older or a newer header. What it lacks is zero.
// Nothing if it uses a member that we don't know.
template <class Struct>
std::optional<Struct> in_our_size(const Struct& given) {
    Struct copy{};
    const Bytes all = bytes_of(&given, given.size);
    const size_t known = std::min(all.size(), sizeof copy);
    if (std::ranges::any_of(all.subspan(known), [](uint8_t byte) { return byte != 0; }))
        return std::nullopt;
    std::memcpy(&copy, all.data(), known);
    return copy;
}

} // namespace perfplug
