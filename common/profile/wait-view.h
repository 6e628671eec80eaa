// SPDX-License-Identifier: MIT
// Stacks that go on, at their leaf, with what the thread waited for and with --wakers who woke it.
// From the root:  main; handle; futex_wait; [lock]; [woken by writer]; main; commit; futex_wake
// The frames in brackets are the host's like any other, in a module of PERFPLUG_MODULE_WAIT.
#pragma once

#include "common/base/hash-map.h"
#include "common/perf-data/wall-time.h"
#include "common/profile/language-view.h"
#include "common/profile/waits.h"

namespace perfplug {

inline constexpr perfplug_option no_idle_option =
    PERFPLUG_OPTION(0, "no-idle", nullptr, "leave out the sleeps of threads that wait for work");

inline bool is_wait_frame(const perfplug_frame& frame) {
    return frame.module && frame.module->kind == PERFPLUG_MODULE_WAIT;
}

// For one recording, from `begin` to `finish` or `forget`. A tally without a state costs nothing.
class WaitView {
public:
    WaitView(Host host, LanguageView language)
        : host_(host), language_(std::move(language)), shows_wakers_(host.flag("wakers")) {}
    explicit WaitView(Host host) : WaitView(host, LanguageView(host)) {}

    const LanguageView& language() const { return language_; }

    // The kind is its state, or finer. Only a sleep has the rest.
    Wait wait_of(const perfplug_tally& tally);
    // Those that --no-idle leaves, if that was given.
    std::vector<const perfplug_tally*> shown(Tallies tallies);

    // These are leaf first, and valid until the next call.
    std::span<const FrameId> frames_of(const perfplug_tally& tally) {
        return tally.state > PERFPLUG_RUNNING ? frames_with_wait(tally)
                                              : language_.frames_of(*tally.stack);
    }
    // For a table of functions: a sleep's start at the function that blocked, and none is added.
    std::span<const FrameId> blamed_frames_of(const perfplug_tally& tally) {
        return tally.state > PERFPLUG_RUNNING ? frames_from_blocked(tally)
                                              : language_.frames_of(*tally.stack);
    }

    // The rest are for sleeps. The function that blocked, and then some of its callers.
    std::vector<FunctionIdentity> blocked_functions(const perfplug_tally& tally, size_t callers);
    // Likewise for the waker, if one was seen. Of the kernel alone, half as many callers.
    std::vector<FunctionIdentity> waking_functions(const perfplug_tally& tally, size_t callers);
    // "woken by NAME", "woken by an interrupt", "no wake-up seen"...
    std::string describe_waker(const perfplug_tally& tally);
    // Null unless it surely was a thread.
    const perfplug_thread* waking_thread(const perfplug_tally& tally);

private:
    WaitReader& reader();
    StackPlace blamed_place(const perfplug_tally& tally);
    FrameId frame_named(const std::string& words);
    std::span<const FrameId> frames_with_wait(const perfplug_tally& tally);
    std::span<const FrameId> frames_from_blocked(const perfplug_tally& tally);
    std::span<const FrameId> frames_from(std::span<const FrameId> frames, StackPlace place);

    Host host_;
    LanguageView language_;
    bool shows_wakers_;
    std::shared_ptr<WaitReader> reader_;
    HashMap<std::pair<uint32_t, uint64_t>, Wait> waits_; // by stack and state
    HashMap<std::string, FrameId> named_frames_;
    std::vector<FrameId> frames_;
};

} // namespace perfplug
