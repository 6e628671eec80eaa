// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <memory>

#include "common/base/bytes.h"

namespace perfplug::record {

// The BPF ring buffer that all CPUs write to. libbpf's reader stops at a record that one CPU is
// still writing, and we would then meet another CPU's sample before its copy. This one waits.
class CopyRing {
public:
    // Throws an Error.
    explicit CopyRing(int descriptor);

    // Gives `take` each record that was begun before the call, in place.
    void drain(const std::function<void(Bytes)>& take);

private:
    struct Unmap {
        size_t size;
        void operator()(uint8_t* start) const;
    };
    using Mapping = std::unique_ptr<uint8_t, Unmap>;

    static Mapping map(int descriptor, size_t offset, size_t size, int protection);

    size_t page_size_;
    Mapping consumer_; // a page that starts with our position
    Mapping producer_; // a page that starts with the kernel's; then the data, which repeats
};

} // namespace perfplug::record
