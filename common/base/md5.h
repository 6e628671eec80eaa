// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace perfplug {

using Md5 = std::array<uint8_t, 16>;
Md5 md5_of(std::string_view content);

} // namespace perfplug
