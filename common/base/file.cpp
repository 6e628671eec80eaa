// SPDX-License-Identifier: MIT
#include "common/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "common/base/error.h"
#include "common/base/text.h"

namespace perfplug {

bool is_regular_file(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_folder(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_same_file(const std::string& one, const std::string& other) {
    struct stat first {
    }, second{};
    return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool is_open_as(int descriptor, const struct stat& file) {
    struct stat ours {};
    return fstat(descriptor, &ours) == 0 && ours.st_dev == file.st_dev &&
           ours.st_ino == file.st_ino;
}

std::string path_of_descriptor(int descriptor) {
    return fmt::format("/proc/self/fd/{}", descriptor);
}

std::optional<int> descriptor_named(const std::string& path) {
    std::error_code absent;
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    if (!std::filesystem::equivalent(folder, "/proc/self/fd", absent)) return std::nullopt;
    return parse_number<int>(base_name(path));
}

std::optional<std::string> real_path(const std::string& path) {
    const Handle<char, std::free> real(realpath(path.c_str(), nullptr));
    return real ? std::optional<std::string>(real.get()) : std::nullopt;
}

std::string end_of_links(std::string path) {
    constexpr int most_links = 40; // as in the kernel
    for (int i = 0; i < most_links && !descriptor_named(path); ++i) {
        std::error_code no_link;
        const std::filesystem::path next = std::filesystem::read_symlink(path, no_link);
        if (no_link) break;
        path = std::filesystem::path(path).parent_path() / next;
    }
    return path;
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

std::string read_at(const FileDescriptor& file, uint64_t position, size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), size, off_t(position)), 0));
    return bytes;
}

bool read_more(const FileDescriptor& file, const std::string& name, std::string& content) {
    char block[1 << 16];
    const ssize_t size = read(file.get(), block, sizeof block);
    if (size < 0 && errno != EINTR) fail("{}: {}", name, std::strerror(errno));
    if (size > 0) content.append(block, size);
    return size != 0;
}

std::string read_all(const FileDescriptor& file, const std::string& name, uint64_t limit,
                     size_t likely_size) {
    const auto check_size = [&](uint64_t size) {
        if (size > limit) fail("{}: larger than the limit of {} MiB", name, limit >> 20);
    };
    std::string content;
    if (struct stat status{}; fstat(file.get(), &status) == 0) {
        check_size(status.st_size);
        content.reserve(status.st_size ? status.st_size : likely_size);
    }
    while (read_more(file, name, content)) check_size(content.size());
    return content;
}

std::string read_regular_file(const std::string& path, uint64_t limit) {
    return read_all(open_regular_file(path), path, limit);
}

std::string text_of_file(const std::string& path, uint64_t limit) try {
    return read_regular_file(path, limit);
} catch (const Error&) {
    return "";
}

} // namespace perfplug
