// SPDX-License-Identifier: MIT
#include "common/symbols/file-stamp.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/file.h"

namespace perfplug {
namespace {

// ext4 gives a rebuilt program the inode that the linker has just freed.
bool has_other_generation(const FileDescriptor& file, uint64_t recorded) {
    uint32_t generation[2] = {}; // file systems write an int, though the request's size is a long's
    return recorded && ioctl(file.get(), FS_IOC_GETVERSION, generation) == 0 && generation[0] &&
           generation[0] != uint32_t(recorded);
}

} // namespace

FileChanges changes_since(const FileDescriptor& file, FileStamp recorded,
                          const RecordingOrigin& origin) {
    struct stat status {};
    if (!recorded.inode || fstat(file.get(), &status) != 0) return {};
    const auto ordered = [](timespec time) { return std::pair(time.tv_sec, time.tv_nsec); };
    return {.has_other_inode = !recorded.has_inode(status.st_ino) ||
                               has_other_generation(file, recorded.generation),
            .is_newer = origin.end && ordered(status.st_mtim) > ordered(*origin.end)};
}

FileChanges changes_since(const std::string& path, FileStamp recorded,
                          const RecordingOrigin& origin) try {
    return recorded.inode ? changes_since(open_regular_file(path), recorded, origin)
                          : FileChanges();
} catch (const Error&) { // its status may still be known
    return changes_since(FileDescriptor(open(path.c_str(), O_PATH | O_CLOEXEC)), recorded, origin);
}

} // namespace perfplug
