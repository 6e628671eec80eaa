// SPDX-License-Identifier: MIT
// How a recording identifies a file for which it has no build id.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>

#include "common/base/file.h"

namespace perfplug {

struct FileStamp {
    uint64_t inode = 0;      // 0 if none was recorded
    uint64_t generation = 0; // tells files apart that had one inode in turn; 0 if unknown

    // Device numbers are no help: overlayfs and btrfs give stat() others than they give perf.
    // overlayfs may also put its layer in an inode's high bits.
    bool has_inode(uint64_t other) const { return uint32_t(other) == uint32_t(inode); }
};

// When and where a recording was made, as far as is known.
struct RecordingOrigin {
    std::optional<timespec> end;
    bool is_this_host = false;
};

// The signs that a file is no longer what was recorded.
struct FileChanges {
    bool has_other_inode = false, is_newer = false;

    bool any() const { return has_other_inode || is_newer; }
};

// None if the file is absent, or `recorded` is empty.
FileChanges changes_since(const std::string& path, FileStamp recorded,
                          const RecordingOrigin& origin = {});
FileChanges changes_since(const FileDescriptor& file, FileStamp recorded,
                          const RecordingOrigin& origin);

} // namespace perfplug
