// SPDX-License-Identifier: MIT
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "common/base/guarded-mapping.h"

namespace perfplug {

// All bytes of a file, in memory. Writes to them never reach the file.
class FileImage {
public:
    // Throws an Error that names `path`. The descriptor is not needed afterwards.
    FileImage(const FileDescriptor& file, const std::string& path);
    explicit FileImage(std::vector<uint8_t> bytes) : copy_(std::move(bytes)), bytes_(copy_) {}
    FileImage(const FileImage&) = delete;

    std::span<uint8_t> bytes() const { return bytes_; }
    // What the kernel can't take back: the pages of a mapping don't count.
    size_t heap_size() const { return copy_.size(); }
    // Whether the file was written to since, so that what was read may be a mix of two files.
    bool has_changed() const;

private:
    std::string path_;
    struct stat status_ {};
    std::vector<uint8_t> copy_;
    std::span<uint8_t> bytes_;
    std::atomic<bool> has_lost_pages_ = false;
    std::optional<GuardedMapping> mapping_;
};

} // namespace perfplug
