// SPDX-License-Identifier: MIT
#include "common/elf/file-image.h"

#include <cerrno>
#include <cstring>

#include "common/base/error.h"

namespace perfplug {

FileImage::FileImage(const FileDescriptor& file, const std::string& path) : path_(path) {
    // A JIT can leave more small files than a process may have mappings, and a copy is quicker.
    constexpr off_t largest_copy = 32 << 10;
    constexpr off_t most_gibibytes = 16;
    if (fstat(file.get(), &status_) != 0) fail("{}: {}", path, std::strerror(errno));
    if (status_.st_size > most_gibibytes << 30 || std::cmp_greater(status_.st_size, SIZE_MAX))
        fail("{}: larger than the limit of {} GiB for a binary", path, most_gibibytes);
    const size_t size = status_.st_size;

    if (status_.st_size <= largest_copy) {
        copy_.resize(size);
        const ssize_t got = pread(file.get(), copy_.data(), size, 0);
        if (got < 0) fail("{}: {}", path, std::strerror(errno));
        bytes_ = {copy_.data(), size_t(got)};
        return;
    }
    bytes_ = mapping_.emplace(file, 0, size, has_lost_pages_).bytes();
    if (bytes_.empty() && errno == ENOMEM)
        fail("{}: out of memory to map it (see `ulimit -a` and vm.max_map_count)", path);
    if (bytes_.empty()) fail("{}: can't be mapped: {}", path, std::strerror(errno));
}

bool FileImage::has_changed() const {
    struct stat now {};
    if (has_lost_pages_) return true;
    // Another file at the path does no harm: the mapping keeps ours.
    if (!mapping_ || stat(path_.c_str(), &now) != 0 || now.st_dev != status_.st_dev ||
        now.st_ino != status_.st_ino)
        return false;
    return now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

} // namespace perfplug
