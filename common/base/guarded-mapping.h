// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <span>

#include "common/base/file.h"

namespace perfplug {

// A part of a file, mapped. Writes to it never reach the file. If someone cuts the file short
// meanwhile, the lost part reads as zeros, where a plain mapping would raise SIGBUS.
class GuardedMapping {
public:
    // `has_lost_pages` is set when that happens, and must outlive the mapping.
    GuardedMapping(const FileDescriptor& file, uint64_t offset, size_t size,
                   std::atomic<bool>& has_lost_pages);
    GuardedMapping(const GuardedMapping&) = delete;
    ~GuardedMapping();

    // Empty if the file can't be mapped; errno says why.
    std::span<uint8_t> bytes() const { return pages_.empty() ? pages_ : pages_.subspan(lead_); }
    // Maps all its pages at once, which is quicker than a fault for every few.
    void populate() const;

private:
    size_t lead_; // a mapping starts at a page
    std::span<uint8_t> pages_;
};

} // namespace perfplug
