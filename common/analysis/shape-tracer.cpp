// SPDX-License-Identifier: MIT
#include "common/analysis/shape-tracer.h"

#include <map>
#include <set>

#include "common/analysis/traced-frame.h"

namespace perfplug {
namespace {

class ShapeTracer {
public:
    ShapeTracer(const Arch& arch, const Text& text, const Body& body)
        : arch_(arch),
          text_(text),
          body_(body),
          code_(body.instructions()),
          shapes_(code_.size()),
          is_join_(code_.size()),
          is_settled_(code_.size()) {}

    std::vector<FrameShape> run() && {
        std::vector<size_t> entries{0};
        for (const Instruction& instruction : code_)
            if (const std::optional<size_t> target = target_of(instruction)) {
                is_join_[*target] = true;
                if (instruction.flow == Flow::call) entries.push_back(*target);
            }
        for (const size_t entry : entries) arrive(entry, TracedFrame(arch_));
        if (!trace()) return {};

        // The rest may be the cases of a switch. A case that doesn't fit stays unknown.
        for (size_t index = 0; at_switch_ && index < code_.size(); ++index) {
            if (is_settled_[index] || code_[index].is_padding) continue;
            arrive(index, *at_switch_);
            trace();
        }
        return std::move(shapes_);
    }

private:
    using Flow = Instruction::Flow;

    std::optional<size_t> target_of(const Instruction& instruction) const {
        const Instruction* target =
            instruction.via == Instruction::Via::direct ? body_.at(instruction.target) : nullptr;
        return target ? std::optional<size_t>(target - code_.data()) : std::nullopt;
    }

    bool is_at_odds(size_t index, const TracedFrame& frame) const {
        const std::optional<int32_t> known = shapes_[index].stack_pointer, depth = frame.depth();
        return known && depth && known != depth;
    }

    void arrive(size_t index, const TracedFrame& frame) {
        if (is_settled_[index]) {
            is_sound_ = is_sound_ && !is_at_odds(index, frame);
            return;
        }
        const auto [known, is_new] = at_joins_.try_emplace(index, frame);
        if (is_new || known->second.meet(frame)) pending_.insert(index);
    }

    // Follows all that is pending, and settles it. False if it contradicts itself.
    bool trace() {
        is_sound_ = true;
        while (!pending_.empty() || !after_calls_.empty()) {
            if (!pending_.empty()) {
                follow(pending_.extract(pending_.begin()).value());
                continue;
            }
            // What follows a call that never returns belongs to another path, so these come last.
            const auto edge = after_calls_.extract(after_calls_.begin());
            if (!is_at_odds(edge.key(), edge.mapped())) arrive(edge.key(), edge.mapped());
        }
        for (const size_t index : trail_) {
            is_settled_[index] = true;
            if (!is_sound_) shapes_[index] = {};
        }
        trail_.clear();
        return is_sound_;
    }

    void follow(size_t index) {
        TracedFrame frame = at_joins_.at(index);
        for (bool follows_call = false;;) {
            const Instruction& instruction = code_[index];
            shapes_[index] = frame.shape();
            trail_.push_back(index);
            run(instruction, frame);
            // A call's shape is also asked for while its callee runs.
            if (instruction.flow == Flow::call && shapes_[index].anchor)
                shapes_[index].anchor = frame.shape().anchor;
            follows_call =
                instruction.flow == Flow::call || (follows_call && instruction.is_padding);
            if (!instruction.falls_through() || ++index == code_.size()) return;
            if (!is_join_[index] && !is_settled_[index]) continue;
            if (!follows_call) return arrive(index, frame);
            after_calls_.insert_or_assign(index, frame);
            return;
        }
    }

    void run(const Instruction& instruction, TracedFrame& frame) {
        switch (instruction.flow) {
        case Flow::call: return frame.call();
        case Flow::returns: is_sound_ = is_sound_ && frame.can_return(); return;
        case Flow::jump:
            // Go's prologue starts over after a call that has put the link register back.
            if (target_of(instruction) == 0U &&
                frame.shape().return_address == FrameShape::Location())
                return;
            [[fallthrough]];
        case Flow::branch:
            if (const std::optional<size_t> target = target_of(instruction))
                arrive(*target, frame);
            else if (instruction.via == Instruction::Via::table ||
                     instruction.via == Instruction::Via::pointer)
                if (!at_switch_ || frame.depth() < at_switch_->depth()) at_switch_ = frame;
            return;
        default:
            effects_.clear();
            arch_.decoder.stack_effects(
                text_.bytes.subspan(instruction.address - text_.address, instruction.size),
                effects_);
            for (const StackEffect& effect : effects_) {
                is_sound_ = is_sound_ && !frame.leaves_foreign_frame(effect);
                frame.apply(effect);
            }
        }
    }

    const Arch& arch_;
    const Text& text_;
    const Body& body_;
    const std::vector<Instruction>& code_;
    std::vector<FrameShape> shapes_;
    std::vector<bool> is_join_, is_settled_;
    std::map<size_t, TracedFrame> at_joins_, after_calls_;
    std::optional<TracedFrame> at_switch_; // the deepest: a shallower jump is a tail call
    std::set<size_t> pending_;
    std::vector<size_t> trail_;
    std::vector<StackEffect> effects_;
    bool is_sound_ = true;
};

} // namespace

std::vector<FrameShape> trace_shapes(const Arch& arch, const Text& text, const Body& body) {
    if (!arch.decoder.stack_effects || body.instructions().empty()) return {};
    return ShapeTracer(arch, text, body).run();
}

} // namespace perfplug
