// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/hash-map.h"
#include "plugins/record/bpf/copies.h"

namespace perfplug::record {

// Holds the pages beyond each sample's dump until the host unwinds it: a record has no room for
// them. The outer part of a stack rarely changes, so samples share the pages that are equal.
class LongStacks {
public:
    struct Page {
        Page(const copied_page& copied, std::atomic<size_t>& count);
        Page(const Page&) = delete;
        ~Page() { --count; }

        uint64_t address;
        std::array<uint8_t, STACK_PAGE_SIZE> bytes;
        std::atomic<size_t>& count; // of those that exist
    };
    using Pages = std::vector<std::shared_ptr<const Page>>; // by rising address

    // These two are the sampler's. They give null and false if the host is too far behind.
    std::shared_ptr<const Page> keep(const copied_page& copied);
    bool add(int32_t tid, uint64_t time, uint64_t stack_pointer, Pages pages);

    // For the host, in order of time. The sample with a stack of up to `longest` bytes, until the
    // next call; or null.
    const perfplug_sample* lengthen(const perfplug_sample& sample, uint32_t longest);

private:
    struct Stack {
        uint64_t stack_pointer = 0;
        Pages pages;
    };

    Stack take(const perfplug_sample& sample);

    std::atomic<size_t> page_count_ = 0;
    HashMap<uint64_t, std::shared_ptr<const Page>> latest_; // by address, in whichever process

    std::mutex mutex_;
    std::map<std::pair<uint64_t, int32_t>, Stack> waiting_; // by time and thread

    std::vector<uint8_t> bytes_;
    perfplug_sample longer_{};
};

} // namespace perfplug::record
