// SPDX-License-Identifier: MIT
// Walks the copy of a sample's stack, by CFI where there is some.
#pragma once

#include "common/base/hash-map.h"
#include "common/plugin/entries.h"
#include "plugins/unwind/rule.h"

namespace perfplug {

class Walker {
public:
    Walker(Host host, Entries& entries) : host_(host), entries_(entries) {}

    // Appends the user frames. The sample has at least its pc and stack pointer.
    void walk(const Arch& arch, std::endian order, const perfplug_sample& sample,
              perfplug_chain& chain);
    // The first of a walked chain's frames that was left by its frame pointer, which may have
    // skipped a function, or PERFPLUG_NO_FRAME.
    FrameId first_guess(const perfplug_chain& chain);

private:
    struct Place {
        FrameId frame = PERFPLUG_NO_FRAME;
        const Entry* entry = nullptr;
        const Rule* rule = nullptr; // null without CFI
    };
    struct Caller {
        Word address;
        bool was_interrupted = false;
    };

    Place place_at(uint64_t address, perfplug_role role);
    const Rule* compile(const Entry& entry, perfplug_role role);
    void add(FrameId frame);

    Caller step(const Place& place, const Place& callee);
    Word in_signal_frame(int reg);
    bool is_at_signal_frame();
    Word cross_signal();
    Word leave_leaf(const Place& leaf);
    Word follow_frame_pointer();
    Word in_record(int words);
    int sampled(unsigned number) const { return arch_->registers.sampled(number); }

    Host host_;
    Entries& entries_;
    std::deque<Rule> rules_;
    HashMap<const Entry*, const Rule*> rule_of_;
    IdTable<Place> places_;

    // Of the current sample.
    const Arch* arch_ = nullptr;
    perfplug_chain* chain_ = nullptr;
    Machine machine_;
    bool was_interrupted_ = false; // the current frame is not at a call
};

} // namespace perfplug
