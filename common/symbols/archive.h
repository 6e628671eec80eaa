// SPDX-License-Identifier: MIT
// Android, and tools that bundle a program into one file, map libraries straight from an archive.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/elf/elf-file.h"

namespace perfplug {

// Finds the ELF files that lie whole and uncompressed in another file. They are known by their own
// headers, so a zip, a tar and a format of the program's own all do.
class Archive {
public:
    struct Member {
        uint64_t start = 0, end = 0;
        std::string name; // as a zip file has it, else "@OFFSET"
    };

    Archive(std::shared_ptr<FileImage> image, std::string path)
        : image_(std::move(image)), path_(std::move(path)) {}

    // Searches only as far as it has to. The result lasts until the next call.
    const Member* member_at(uint64_t offset);
    // Its path reads ARCHIVE!/NAME.
    ElfFile open(const Member& member) const;

private:
    void examine(uint64_t start);

    std::shared_ptr<FileImage> image_;
    std::string path_;
    std::vector<Member> members_; // in order
    uint64_t searched_ = 0;       // no other member starts before this
    unsigned false_starts_ = 0;
};

} // namespace perfplug
