// SPDX-License-Identifier: MIT
#include "common/symbols/file-stamp.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/file.h"

namespace perfplug {
namespace {

// ext4 gives a rebuilt program the inode that the linker has just freed.
bool has_other_generation(const std::string& path, uint64_t recorded) try {
    uint32_t generation[2] = {}; // file systems write an int, though the request's size is a long's
    return recorded && ioctl(open_regular_file(path).get(), FS_IOC_GETVERSION, generation) == 0 &&
           generation[0] && generation[0] != uint32_t(recorded);
} catch (const Error&) {
    return false;
}

} // namespace

FileChanges changes_since(const std::string& path, FileStamp recorded,
                          const RecordingOrigin& origin) {
    struct stat status {};
    if (!recorded.inode || stat(path.c_str(), &status) != 0) return {};
    const auto ordered = [](timespec time) { return std::pair(time.tv_sec, time.tv_nsec); };
    return {.has_other_inode = !recorded.has_inode(status.st_ino) ||
                               has_other_generation(path, recorded.generation),
            .is_newer = origin.end && ordered(status.st_mtim) > ordered(*origin.end)};
}

} // namespace perfplug
