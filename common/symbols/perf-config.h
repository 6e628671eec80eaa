// SPDX-License-Identifier: MIT
// perf's own settings, from the files that perf-config(1) describes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfplug {

// The last value that the text of such a file gives to a setting, such as "buildid.dir".
std::optional<std::string> find_perf_setting(std::string_view text, std::string_view name);

// Where perf keeps its copies of binaries: $PERF_BUILDID_DIR, else the setting buildid.dir, else
// ~/.debug. Empty if there is no home.
std::string build_id_cache_folder();

} // namespace perfplug
