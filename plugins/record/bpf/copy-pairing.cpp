// SPDX-License-Identifier: MIT
#include "plugins/record/bpf/copy-pairing.h"

#include <algorithm>
#include <utility>

namespace perfplug::record {

// While a buffer is full, all that is copied on its CPU names one position.
SampleCopies& CopyPairing::copies_for(const copy_header& header) {
    std::deque<Waiting>& waiting = cpus_[header.cpu].waiting;
    if (waiting.empty() || waiting.back().position != header.position) {
        waiting.push_back({header.position, header.tid});
    } else if (waiting.back().tid != header.tid) {
        waiting.back() = {header.position, header.tid};
        ++counts_.unpaired;
    }
    return waiting.back().copies;
}

// The records are our own program's, and aligned.
void CopyPairing::add(Bytes record) {
    const auto& header = *reinterpret_cast<const copy_header*>(record.data());
    if (header.kind == COPY_FRAMES) {
        const auto& copied = *reinterpret_cast<const copied_frames*>(record.data());
        copies_for(header).frames = {{copied.frames, copied.frames + header.count},
                                     copied.is_cut != 0};
        return;
    }
    LongStacks::Pages& pages = cpus_[header.cpu].pages;
    if (header.count == 0) pages.clear(); // of a copy that broke off
    if (header.kind == COPY_STACK_PAGE) {
        pages.push_back(stacks_.keep(*reinterpret_cast<const copied_page*>(record.data())));
    } else if (LongStacks::Pages all = std::exchange(pages, {}); std::ranges::count(all, nullptr)) {
        ++counts_.not_kept;
    } else {
        copies_for(header).pages = std::move(all);
    }
}

SampleCopies CopyPairing::take(uint32_t cpu, uint64_t position, int32_t tid) {
    std::deque<Waiting>& waiting = cpus_[cpu].waiting;
    SampleCopies copies;
    for (; !waiting.empty() && waiting.front().position <= position; waiting.pop_front()) {
        if (waiting.front().position == position && waiting.front().tid == tid)
            copies = std::move(waiting.front().copies);
        else
            ++counts_.unpaired;
    }
    return copies;
}

} // namespace perfplug::record
