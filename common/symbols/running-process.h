// SPDX-License-Identifier: MIT
// What /proc still offers of a recorded process that runs on: the files of its container, and those
// that were deleted. Everything is empty once it has ended, or if it is another user's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/symbols/file-stamp.h"

namespace perfplug {

// A line of /proc/PID/maps.
struct MapsLine {
    uint64_t start = 0, end = 0, offset = 0, inode = 0;
    std::string_view permissions, device, path;
};

// The lines point into `text`.
std::vector<MapsLine> parse_maps(std::string& text);

// The kernel adds " (deleted)" to the path of a file that is gone.
std::string without_deleted_suffix(std::string_view name);

// `path` as the process sees it.
std::string path_in_process(int32_t pid, const std::string& path);

// A path that opens the file which the process has mapped as `name`. The pid may be another
// process's by now, so with a stamp only that very file counts.
std::string mapped_file_path(int32_t pid, const std::string& name, FileStamp stamp);

// /proc/PID/root, if `path` is one that mapped_file_path() gave.
std::string process_root_of(const std::string& path);

// What the process calls itself, in its innermost pid namespace; else `pid`.
int32_t inner_pid(int32_t pid);

} // namespace perfplug
