// SPDX-License-Identifier: MIT
#include "common/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "common/base/error.h"

namespace perfplug {

bool is_regular_file(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

FileDescriptor open_regular_file(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
        fail("{}: not a regular file", path);
    // O_NONBLOCK, in case it has just become a FIFO.
    FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!file) fail("{}: {}", path, std::strerror(errno));
    return file;
}

std::string read_all(const FileDescriptor& file, const std::string& name, uint64_t limit) {
    const auto check_size = [&](uint64_t size) {
        if (size > limit) fail("{}: larger than the limit of {} MiB", name, limit >> 20);
    };
    std::string content;
    if (struct stat status{}; fstat(file.get(), &status) == 0) {
        check_size(status.st_size);
        content.reserve(status.st_size);
    }
    for (char block[1 << 16];;) {
        const ssize_t size = read(file.get(), block, sizeof block);
        if (size == 0) return content;
        if (size < 0 && errno != EINTR) fail("{}: {}", name, std::strerror(errno));
        if (size > 0) content.append(block, size);
        check_size(content.size());
    }
}

} // namespace perfplug
