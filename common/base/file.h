// SPDX-License-Identifier: MIT
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "common/base/handle.h"

namespace perfplug {

class FileDescriptor {
public:
    explicit FileDescriptor(int fd = -1) : fd_(fd) {}
    FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~FileDescriptor() {
        if (fd_ >= 0) close(fd_);
    }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_;
};

inline void close_file(FILE* file) {
    std::fclose(file);
}
using OwnedFile = Handle<FILE, close_file>;

bool is_regular_file(const std::string& path);
bool is_folder(const std::string& path);
// False if either is absent.
bool is_same_file(const std::string& one, const std::string& other);
bool is_open_as(int descriptor, const struct stat& file);

// A path that opens the file of one of our descriptors, even a deleted one.
std::string path_of_descriptor(int descriptor);
// N, if the path is /dev/fd/N or /proc/self/fd/N.
std::optional<int> descriptor_named(const std::string& path);

// Nothing if the file is absent.
std::optional<std::string> real_path(const std::string& path);
// Follows links, also to a file that doesn't exist yet, but stops at a descriptor.
std::string end_of_links(std::string path);

// For paths that untrusted input names: refuses a FIFO or a device without opening it.
FileDescriptor open_regular_file(const std::string& path);

// Shorter at the end of the file, and empty if it can't be read.
std::string read_at(const FileDescriptor& file, uint64_t position, size_t size);
// Appends what one read() gives. False at the end.
bool read_more(const FileDescriptor& file, const std::string& name, std::string& content);

// Reads to the end, but refuses more than `limit` bytes. `name` is for messages, and
// `likely_size` for a file of /proc, which tells none.
std::string read_all(const FileDescriptor& file, const std::string& name, uint64_t limit,
                     size_t likely_size = 0);
std::string read_regular_file(const std::string& path, uint64_t limit);
// Empty if the file can't be read, as when its process has ended.
std::string text_of_file(const std::string& path, uint64_t limit = 256 << 20);

} // namespace perfplug
