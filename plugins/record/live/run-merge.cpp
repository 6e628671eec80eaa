// SPDX-License-Identifier: MIT
#include "plugins/record/live/run-merge.h"

#include "common/plugin/linked-files.h"

namespace perfplug::record {

RunMerge::RunMerge(Host host, const Runtime& runtime, std::span<const LoopCall> calls,
                   const NamedFrames& named, bool is_fair, perfplug_chain& chain)
    : host_(host),
      runtime_(runtime),
      calls_(calls),
      named_(named),
      is_fair_(is_fair),
      is_whole_(host.frame(chain.frames[chain.count - 1]).origin != PERFPLUG_TRUNCATED),
      chain_(chain) {
    const Run frames = named.frames;
    for (size_t start = 0, end = 1; end <= frames.size(); ++end)
        if (frames[end - 1].starts_run || end == frames.size()) {
            runs_.push_back(frames.subspan(start, end - start));
            start = end;
        }
    // Trampolines name the functions of the very sample.
    if (std::ranges::any_of(calls, [&](const LoopCall& call) { return has_trampoline(call); }))
        is_fair_ = false;
}

// Whether the sample shows that call at work on the run's innermost frame.
RunMerge::Proof RunMerge::proof_of(const LoopCall& call, Run run) {
    if (const uint64_t place = run.back().on_native_stack;
        place && call.end && !call.contains(place))
        return Proof::refuted;
    bool holds_any = false, needs_register = false, has_register = false;
    for (const InterpretedFrame::Values& values : run.front().held_by_loop) {
        if (!values.last) continue;
        const auto is_one = [&](uint64_t value) {
            return value >= values.first && value <= values.last;
        };
        const bool is_in_register = std::ranges::any_of(call.registers, is_one);
        if (!is_in_register && std::ranges::none_of(call.slots, is_one)) return Proof::lacking;
        holds_any = true;
        needs_register |= values.may_linger;
        has_register |= values.may_linger && is_in_register;
    }
    if (!holds_any) return Proof::lacking;
    return needs_register && !has_register ? Proof::likely : Proof::belongs;
}

// An exact copy is surest of its innermost runs, and a late one of its outermost.
std::optional<int> RunMerge::shift_by_proof() const {
    constexpr int most_tries = 4;
    const int count = int(calls_.size());
    for (int i = 0, tries = 0; i < count && tries < most_tries; ++i) {
        const int number = named_.is_exact ? i : count - 1 - i;
        const LoopCall& call = calls_[number];
        tries += !call.registers.empty();
        const auto run = std::ranges::find_if(runs_, [&](Run other) {
            return call.contains(other.back().on_native_stack) ||
                   proof_of(call, other) >= Proof::likely;
        });
        if (run != runs_.end()) return int(run - runs_.begin()) - number;
    }
    return std::nullopt;
}

// Where nothing is missing, the two are counted from their roots. A call that has just begun or is
// about to end may have no run, or a run no call.
std::optional<int> RunMerge::find_shift() const {
    const int surplus = int(runs_.size()) - int(calls_.size());
    const bool has_roots = is_whole_ && !named_.is_cut;
    if (has_roots && surplus == 0) return 0;
    if (const std::optional<int> shift = shift_by_proof()) return shift;
    if (has_roots && (!named_.is_exact || std::abs(surplus) == 1)) return surplus;
    return std::nullopt;
}

const RunMerge::Run* RunMerge::run_of(int call) const {
    const int number = shift_ ? call + *shift_ : -1;
    return number >= 0 && number < int(runs_.size()) ? &runs_[number] : nullptr;
}

// A late copy holds from the root on, as far as the sample bears it out. What is only likely, or
// beyond the dump, holds if the next call is at least likely too.
int RunMerge::count_unjoined() const {
    int unjoined = int(calls_.size());
    for (int number = unjoined - 1; number >= 0; --number) {
        const Run* run = run_of(number);
        if (!run) continue;
        const Proof proof = proof_of(calls_[number], *run);
        if (proof == Proof::belongs || (named_.is_exact && proof != Proof::refuted))
            unjoined = number;
        else if (proof == Proof::likely)
            unjoined = run_of(number + 1) ? number + 1 : unjoined;
        else if (calls_[number].end)
            break;
    }
    return unjoined;
}

bool RunMerge::has_trampoline(const LoopCall& call) const {
    if (!runtime_.has_trampolines || call.index + 1 == chain_.count) return false;
    const perfplug_frame& caller = host_.frame(chain_.frames[call.index + 1]);
    return caller.module && (is_generated_code(*caller.module) || has_live_name(caller));
}

void RunMerge::copy_until(uint32_t index) {
    for (; copied_ < index; ++copied_) {
        if (copied_ == chain_.joined_at) joined_at_ = merged_.size();
        merged_.push_back(chain_.frames[copied_]);
    }
}

void RunMerge::add_gap(perfplug_reason reason) {
    const FrameId gap = host_.derive(chain_.frames[chain_.count - 1], PERFPLUG_MISSING, reason);
    if (merged_.empty() || host_.frame(merged_.back()).origin != PERFPLUG_MISSING)
        merged_.push_back(gap);
    else if (reason == PERFPLUG_RUNTIME_FRAMES)
        merged_.back() = gap; // the graver of two
}

// The C frames between them are missing.
void RunMerge::add_runs(int first, int end) {
    for (int number = first; number < end; ++number) {
        if (number > first) add_gap(named_.is_exact ? PERFPLUG_RUNTIME_FRAMES : PERFPLUG_LATE_COPY);
        for (const InterpretedFrame& frame : runs_[number]) {
            if (frame.name)
                merged_.push_back(frame.name->frame(host_, 0, PERFPLUG_RETURN_ADDRESS));
            else
                add_gap();
        }
        if (named_.is_cut && size_t(number) + 1 == runs_.size()) add_gap();
    }
}

// A marker never becomes the leaf, which would hide where the sample was.
void RunMerge::add_call_without_run(int number) {
    const LoopCall& call = calls_[number];
    const bool is_leaf =
        call.index == 0 || host_.frame(chain_.frames[call.index - 1]).context != PERFPLUG_USER;
    const bool is_between_runs =
        named_.is_exact && number == 0 && shift_ == -1 && (is_leaf || !runs_.empty());
    if (is_between_runs || has_trampoline(call)) return;
    if (is_leaf) copy_until(call.index + 1);
    const bool is_replaced = is_fair_ && number < unjoined_ && !runs_.empty();
    add_gap(is_replaced ? PERFPLUG_LATE_COPY : PERFPLUG_RUNTIME_FRAMES);
}

void RunMerge::add_call(int number) {
    const LoopCall& call = calls_[number];
    const Run* run = run_of(number);
    const bool is_joined = number >= unjoined_;
    copy_until(call.index);
    if (!run || !(is_joined || (is_fair_ && number == unjoined_ - 1)))
        return add_call_without_run(number);
    const int own = int(run - runs_.data());
    if (!is_joined) {
        if (call.index > call.core_frames) add_gap(PERFPLUG_LATE_COPY);
        return add_runs(0, own + 1);
    }
    if (has_trampoline(call) && run->size() == 1) {
        if (!run->front().name) return;
        FrameId& trampoline = chain_.frames[call.index + 1];
        trampoline = run->front().name->frame(host_, host_.frame(trampoline).address,
                                              PERFPLUG_RETURN_ADDRESS);
        return;
    }
    if (named_.is_exact && number == 0) add_runs(0, own); // their calls are about to begin
    add_runs(own, own + 1);
}

// Repair, which knows nothing of an interpreter's frames, gets only those beyond them.
void RunMerge::write() {
    const size_t end_of_runs = merged_.size();
    copy_until(chain_.count);
    if (chain_.joined_at) chain_.joined_at = std::max<size_t>(joined_at_, end_of_runs);
    if (merged_.size() > chain_.capacity) {
        merged_.resize(chain_.capacity);
        merged_.back() = host_.derive(merged_.back(), PERFPLUG_TRUNCATED, PERFPLUG_DEPTH_LIMIT);
        chain_.joined_at = 0;
    }
    std::ranges::copy(merged_, chain_.frames);
    chain_.count = merged_.size();
}

bool RunMerge::merge() {
    const int calls = int(calls_.size()), runs = int(runs_.size());
    if (calls == 0 && is_whole_) return true;
    shift_ = find_shift();
    unjoined_ = count_unjoined();
    for (int number = 0; number < calls; ++number) add_call(number);

    const int first_left = shift_ ? std::clamp(calls + *shift_, 0, runs) : 0;
    if (first_left < runs && (named_.is_exact || is_fair_ || unjoined_ < calls)) {
        if (!is_whole_) copy_until(chain_.count - 1);
        if (!merged_.empty()) add_gap(is_fair_ ? PERFPLUG_LATE_COPY : PERFPLUG_RUNTIME_FRAMES);
        add_runs(first_left, runs);
    }
    write();
    return runs >= calls;
}

} // namespace perfplug::record
