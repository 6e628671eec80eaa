// SPDX-License-Identifier: MIT
#include "common/check/call-tracer.h"

#include <utility>

#include "common/analysis/dataflow.h"
#include "common/base/sorted.h"

namespace perfplug::check {
namespace {

class CallTracer {
public:
    CallTracer(const FunctionCode& code, const TracingRules& rules)
        : code_(code),
          rules_(rules),
          instructions_(code.body.instructions()),
          flow_(code.body),
          marks_(instructions_.size()),
          verdicts_(instructions_.size()) {}

    std::vector<CallVerdict> verdicts() && {
        for (size_t index = 0; index < marks_.size(); ++index)
            for_each_hidden_target(index, [&](size_t target) { flow_.add_label(target); });
        trace(0, {TracedFrame(code_.image.arch().abi)});
        // Blocks that nothing is known to reach may be the cases of a switch.
        for (size_t index = 0; at_switch_ && index < marks_.size(); ++index)
            if (!flow_.is_reached(index) && !instructions_[index].is_padding)
                trace(index, at_switch_->guessed());

        // A fault on a guessed path becomes a doubt, unless no call of the function has a frame.
        if (makes_frame_ || code_.function.is_guess())
            for (size_t index = 0; index < marks_.size(); ++index)
                if (!verdicts_[index].lack.empty() && !marks_[index].surely_lacks)
                    verdicts_[index] = {Doubt::unknown_jump};
        return std::move(verdicts_);
    }

private:
    using Flow = Instruction::Flow;

    struct CallerState {
        TracedFrame frame;
        bool is_guess = false, has_called = false;

        CallerState guessed() const { return {frame, true, has_called}; }
    };
    using Path = Dataflow<CallerState>::Path;
    struct Marks {
        bool surely_lacks = false, is_entered_with_frame = false, is_entered_without = false;
    };

    // A call of a label that needs no frame is such a jump too.
    template <class Visit>
    void for_each_hidden_target(size_t index, const Visit& visit) const {
        const auto visit_if_inside = [&](uint64_t address) {
            if (const Instruction* target = code_.body.at(address))
                visit(target - instructions_.data());
        };
        const Instruction& from = instructions_[index];
        if (from.flow == Flow::call && from.via == Instruction::Via::direct &&
            !code_.needs_frame[index])
            visit_if_inside(from.target);
        for (const HiddenJump& jump :
             all_with_key(code_.hidden_jumps, from.address, &HiddenJump::from))
            visit_if_inside(jump.to);
    }

    void trace(size_t first, const CallerState& state) {
        flow_.follow(
            {first, state}, [this](const Path& path) { return join(path); },
            [this](Path& path, const Instruction& next) { return run(path, next); });
    }

    // A label is passed at most twice: with a frame and without.
    bool join(const Path& path) {
        if ((path.state.is_guess || path.may_be_dead) && flow_.is_reached(path.index)) return false;
        Marks& marks = marks_[path.index];
        const bool has_frame = rules_.verdict(path.state.frame).has_frame();
        return !std::exchange(has_frame ? marks.is_entered_with_frame : marks.is_entered_without,
                              true);
    }

    bool run(Path& path, const Instruction& instruction) {
        const uint32_t word = word_in(code_.text, instruction.address);
        TracedFrame& frame = path.state.frame;
        if (instruction.flow == Flow::branch) path.may_be_dead = false;
        for_each_hidden_target(path.index, [&](size_t target) {
            path.may_be_dead = false;
            flow_.add(target, path.state);
        });
        if (rules_.is_trap(word)) {
            // It may be a warning.
            if (path.index + 1 < instructions_.size())
                flow_.defer(path.index + 1, path.state.guessed(), Unsure::after_exception);
            return false;
        }
        if (instruction.flow == Flow::goes_on) {
            // A second prologue: the path has run on from a call that never returns.
            if (path.state.has_called && rules_.starts_frame && rules_.starts_frame(word))
                path.state = {TracedFrame(code_.image.arch().abi), path.state.is_guess};
            effects_.clear();
            rules_.effects_of(word, effects_);
            frame.apply(effects_, instruction.address);
        } else if (code_.needs_frame[path.index]) {
            call(path);
        } else if (instruction.flow == Flow::call && rules_.run_helper) {
            rules_.run_helper(instruction, code_.image, frame);
        } else if (instruction.flow == Flow::jump && instruction.via != Instruction::Via::direct) {
            if (!at_switch_ || rules_.verdict(frame).has_frame()) at_switch_ = path.state;
        }
        return true;
    }

    void call(Path& path) {
        CallerState& state = path.state;
        const CallVerdict verdict = rules_.verdict(state.frame);
        CallVerdict& known = verdicts_[path.index];
        if (known.doubt == Doubt::unreached || !verdict.lack.empty()) known = verdict;
        marks_[path.index].surely_lacks |= !verdict.lack.empty() && !state.is_guess;
        makes_frame_ |= verdict.lack.empty();
        state.frame.call(rules_.kept_by_calls);
        path.may_be_dead = state.has_called = true;
        // Where the function's end is not known, the next function may follow.
        state.is_guess |= code_.function.is_guess();
    }

    const FunctionCode& code_;
    const TracingRules& rules_;
    const std::vector<Instruction>& instructions_;
    Dataflow<CallerState> flow_;
    std::vector<Marks> marks_;
    std::vector<CallVerdict> verdicts_;
    std::vector<StackEffect> effects_;
    std::optional<CallerState> at_switch_; // at an indirect jump, preferably with a whole frame
    bool makes_frame_ = false;
};

} // namespace

std::vector<CallVerdict> trace_calls(const FunctionCode& code, const TracingRules& rules) {
    return CallTracer(code, rules).verdicts();
}

} // namespace perfplug::check
