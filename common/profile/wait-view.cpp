// SPDX-License-Identifier: MIT
#include "common/profile/wait-view.h"

namespace perfplug {

WaitReader& WaitView::reader() {
    if (!reader_) reader_ = std::make_shared<WaitReader>(host_);
    return *reader_;
}

Wait WaitView::wait_of(const perfplug_tally& tally) {
    if (!is_asleep(tally.state)) return {perfplug_state(tally.state)};
    const auto [entry, is_new] = waits_.try_emplace({tally.stack->id, tally.state});
    if (is_new) entry->second = reader().read_wait(tally);
    return entry->second;
}

std::vector<const perfplug_tally*> WaitView::shown(Tallies tallies) {
    std::vector kept(tallies.begin(), tallies.end());
    if (host_.flag(no_idle_option.name))
        std::erase_if(kept, [&](const perfplug_tally* tally) { return wait_of(*tally).is_idle; });
    return kept;
}

FrameId WaitView::frame_named(const std::string& words) {
    const auto [entry, is_new] = named_frames_.try_emplace(words);
    if (!is_new) return entry->second;
    const std::string name = '[' + words + ']';
    perfplug_symbol symbol{};
    symbol.size = sizeof symbol;
    symbol.name = name.c_str();
    const uint32_t id = host_.add_live_name("[wait]", PERFPLUG_MODULE_WAIT, symbol);
    return entry->second = host_.live_frame(id, 0, PERFPLUG_FUNCTION);
}

std::string WaitView::describe_waker(const perfplug_tally& tally) {
    if (!tally.waker) return "no wake-up seen";
    const char* name = *tally.waker->thread->comm ? tally.waker->thread->comm : "a nameless thread";
    switch (reader().read_waker(*tally.waker).kind) {
    case Waker::interrupt: return "woken by an interrupt";
    case Waker::thread_or_interrupt: return fmt::format("woken by {}, or by an interrupt", name);
    case Waker::unrecorded_thread: return fmt::format("woken by {}, not recorded", name);
    default: return fmt::format("woken by {}", name);
    }
}

std::span<const FrameId> WaitView::frames_with_wait(const perfplug_tally& tally) {
    const auto add = [&](std::span<const FrameId> frames) {
        frames = language_.frames_of(frames);
        frames_.insert(frames_.end(), frames.begin(), frames.end());
    };
    frames_.clear();
    if (shows_wakers_ && is_asleep(tally.state)) {
        if (tally.waker) add(reader().read_waker(*tally.waker).frames);
        frames_.push_back(frame_named(describe_waker(tally)));
    }
    frames_.push_back(frame_named(state_name(wait_of(tally).kind)));
    add(reader().without_scheduler(perfplug::frames_of(*tally.stack)));
    return frames_;
}

// A compiled method may have the wrappers inlined into it, so it gets a frame without them.
std::span<const FrameId> WaitView::frames_from(std::span<const FrameId> frames, StackPlace place) {
    frames = frames.subspan(place.index);
    frames_.assign(frames.begin(), frames.end());
    if (!place.function) return frames_;
    const perfplug_frame& frame = host_.frame(frames[0]);
    if (has_live_name(frame) && place.function != &host_.symbol(frame.id, PERFPLUG_INLINES)) {
        const uint32_t name = host_.add_live_name(
            frame.module->name, perfplug_module_kind(frame.module->kind), *place.function);
        frames_[0] = host_.live_frame(name, frame.address, perfplug_role(frame.role));
    }
    return language_.frames_of(frames_);
}

// Any stack is read as a sleeper's: a waker too calls through wrappers, and a thread that waits for
// a CPU has often just been woken.
StackPlace WaitView::blamed_place(const perfplug_tally& tally) {
    perfplug_tally as_sleep = tally;
    as_sleep.state = std::max<uint64_t>(tally.state, PERFPLUG_ASLEEP);
    return wait_of(as_sleep).blocked;
}

std::span<const FrameId> WaitView::frames_from_blocked(const perfplug_tally& tally) {
    return frames_from(perfplug::frames_of(*tally.stack), blamed_place(tally));
}

std::vector<FunctionIdentity> WaitView::blocked_functions(const perfplug_tally& tally,
                                                          size_t callers) {
    return reader().functions_from(perfplug::frames_of(*tally.stack), blamed_place(tally), callers);
}

std::vector<FunctionIdentity> WaitView::waking_functions(const perfplug_tally& tally,
                                                         size_t callers) {
    if (!tally.waker) return {};
    const Waker waker = reader().read_waker(*tally.waker);
    return waker.kind == Waker::thread ? blocked_functions(*tally.waker, callers)
                                       : reader().functions_from(waker.frames, {}, callers / 2);
}

const perfplug_thread* WaitView::waking_thread(const perfplug_tally& tally) {
    if (!tally.waker) return nullptr;
    const Waker::Kind kind = reader().read_waker(*tally.waker).kind;
    return kind == Waker::thread || kind == Waker::unrecorded_thread ? tally.waker->thread
                                                                     : nullptr;
}

} // namespace perfplug
