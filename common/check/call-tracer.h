// SPDX-License-Identifier: MIT
// Follows the paths through a function of four-byte instructions, to tell at each call whether
// there is a frame. What is less certain waits until nothing else is left:
//   1. a label after a call, which may never return;
//   2. what follows a trap, which may be a warning;
//   3. blocks that nothing is known to reach, as the cases of a switch.
#pragma once

#include <deque>
#include <utility>

#include "common/base/sorted.h"
#include "common/check/functions.h"

namespace perfplug::check {

// A jump that no instruction shows, since the kernel patches it in or takes it on a fault.
struct HiddenJump {
    uint64_t from = 0, to = 0;

    auto operator<=>(const HiddenJump&) const = default;
};

struct FunctionCode {
    const Arch& arch;
    const Image& image;
    const CheckedFunction& function;
    Text text;
    std::span<const Instruction> instructions;
    const std::vector<bool>& needs_frame;        // for each instruction
    const std::vector<HiddenJump>& hidden_jumps; // of the whole file, sorted
};

// A call has a frame if there is no doubt and it lacks nothing.
struct CallVerdict {
    Doubt doubt = Doubt::unreached;
    std::string_view lack{}; // what is missing from the frame
};

// A Frame is what an architecture knows at one point of a path. It has:
//   Frame(arch)                   as on entry
//   run(word)                     for an instruction that doesn't branch
//   call(), call_helper(call, image)    the latter for a call that needs no frame
//   verdict()                     on a call from here
//   static is_trap(word)
template <class Frame>
class CallTracer {
public:
    explicit CallTracer(const FunctionCode& code)
        : code_(code),
          instructions_(code.instructions),
          marks_(instructions_.size()),
          verdicts_(instructions_.size()) {}

    // One verdict for each instruction; only those of calls mean anything.
    std::vector<CallVerdict> run() && {
        if (instructions_.empty()) return {};
        for (const Instruction& instruction : instructions_)
            for_each_target(instruction, [&](size_t target) { marks_[target].is_label = true; });
        drain({0, Frame(code_.arch)});
        for (size_t index = 0; at_switch_ && index < marks_.size(); ++index)
            if (!marks_[index].is_reached && !instructions_[index].is_padding)
                drain({.index = index, .frame = *at_switch_, .is_guess = true});

        // A fault on a guessed path becomes a doubt, unless no call of the function has a frame.
        if (makes_frame_ || code_.function.is_guess)
            for (size_t index = 0; index < marks_.size(); ++index)
                if (!verdicts_[index].lack.empty() && !marks_[index].surely_lacks)
                    verdicts_[index] = {Doubt::unknown_jump};
        return std::move(verdicts_);
    }

private:
    using Flow = Instruction::Flow;

    struct Path {
        size_t index;
        Frame frame;
        bool is_guess = false;
        bool may_be_dead = false; // it has passed a call or a trap since its last branch
    };
    struct Marks {
        bool is_label = false, is_reached = false, surely_lacks = false;
        bool is_entered_with_frame = false, is_entered_without = false;
    };

    static bool has_frame(const Frame& frame) {
        const CallVerdict verdict = frame.verdict();
        return verdict.doubt == Doubt::none && verdict.lack.empty();
    }

    template <class Visit>
    void for_each_target(const Instruction& instruction, const Visit& visit) const {
        const auto visit_if_inside = [&](uint64_t address) {
            const uint64_t index = (address - code_.function.start) / sizeof(uint32_t);
            if (index < instructions_.size()) visit(index);
        };
        if (instruction.via == Instruction::Via::direct &&
            !code_.needs_frame[&instruction - instructions_.data()])
            visit_if_inside(instruction.target);
        for (const HiddenJump& jump :
             all_with_key(code_.hidden_jumps, instruction.address, &HiddenJump::from))
            visit_if_inside(jump.to);
    }

    void drain(Path first) {
        follow(std::move(first));
        while (!pending_.empty() || !after_calls_.empty() || !after_traps_.empty()) {
            std::deque<Path>& queue = !pending_.empty()       ? pending_
                                      : !after_calls_.empty() ? after_calls_
                                                              : after_traps_;
            Path path = std::move(queue.front());
            queue.pop_front();
            if (std::exchange(path.may_be_dead, false) && marks_[path.index].is_reached) continue;
            follow(std::move(path));
        }
    }

    // A label is passed at most twice: with a frame and without.
    bool may_enter(const Path& path) {
        Marks& marks = marks_[path.index];
        if (!marks.is_label) return true;
        if (path.is_guess && marks.is_reached) return false;
        if (path.may_be_dead) {
            after_calls_.push_back(path);
            return false;
        }
        return !std::exchange(
            has_frame(path.frame) ? marks.is_entered_with_frame : marks.is_entered_without, true);
    }

    void follow(Path path) {
        for (; path.index < instructions_.size() && may_enter(path); ++path.index) {
            marks_[path.index].is_reached = true;
            const Instruction& instruction = instructions_[path.index];
            const uint32_t word = word_in(code_.text, instruction.address);
            for_each_target(instruction, [&](size_t target) {
                path.may_be_dead = false;
                pending_.push_back({target, path.frame, path.is_guess});
            });
            if (Frame::is_trap(word)) {
                if (path.index + 1 < instructions_.size())
                    after_traps_.push_back({path.index + 1, path.frame, true, true});
                return;
            }
            if (instruction.flow == Flow::goes_on) path.frame.run(word);
            if (instruction.flow == Flow::call) call(path);
            if (instruction.flow == Flow::jump && instruction.via != Instruction::Via::direct &&
                (!at_switch_ || has_frame(path.frame)))
                at_switch_ = path.frame;
            if (!instruction.falls_through()) return;
        }
    }

    void call(Path& path) {
        if (!code_.needs_frame[path.index])
            return path.frame.call_helper(instructions_[path.index], code_.image);
        const CallVerdict verdict = path.frame.verdict();
        CallVerdict& known = verdicts_[path.index];
        if (known.doubt == Doubt::unreached || !verdict.lack.empty()) known = verdict;
        marks_[path.index].surely_lacks |= !verdict.lack.empty() && !path.is_guess;
        makes_frame_ |= verdict.lack.empty();
        path.frame.call();
        path.may_be_dead = true;
        // Where the function's end is not known, the next function may follow.
        path.is_guess |= code_.function.is_guess;
    }

    const FunctionCode& code_;
    std::span<const Instruction> instructions_;
    std::vector<Marks> marks_;
    std::vector<CallVerdict> verdicts_;
    std::deque<Path> pending_, after_calls_, after_traps_;
    std::optional<Frame> at_switch_; // the frame at an indirect jump, preferably a whole one
    bool makes_frame_ = false;
};

template <class Frame>
std::vector<CallVerdict> trace_calls(const FunctionCode& code) {
    return CallTracer<Frame>(code).run();
}

} // namespace perfplug::check
