// SPDX-License-Identifier: MIT
#include "common/analysis/shape-tracer.h"

#include "common/analysis/dataflow.h"
#include "common/analysis/traced-frame.h"
#include "common/base/hash-map.h"

namespace perfplug {
namespace {

class ShapeTracer {
public:
    ShapeTracer(const Arch& arch, const Text& text, const Body& body)
        : arch_(arch),
          text_(text),
          body_(body),
          code_(body.instructions()),
          flow_(body),
          shapes_(code_.size()) {}

    std::vector<FrameShape> shapes() && {
        const TracedFrame on_entry(arch_.abi);
        for (const Instruction& call : code_)
            if (call.flow == Flow::call && call.via == Via::direct)
                if (const Instruction* target = body_.at(call.target))
                    flow_.add(target - code_.data(), on_entry);
        if (!trace(0, on_entry)) return {};

        // The rest may be the cases of a switch. A case that doesn't fit stays unknown.
        for (size_t index = 0; at_switch_ && index < code_.size(); ++index)
            if (!flow_.is_reached(index) && !code_[index].is_padding) trace(index, *at_switch_);
        return std::move(shapes_);
    }

private:
    using Path = Dataflow<TracedFrame>::Path;

    // False if what it reaches contradicts itself, or what is settled.
    bool trace(size_t first, const TracedFrame& frame) {
        is_sound_ = true;
        trail_.clear();
        flow_.follow(
            {first, frame}, [this](Path& path) { return join(path); },
            [this](Path& path, const Instruction& next) { return run(path, next); });
        flow_.settle();
        if (!is_sound_)
            for (const size_t index : trail_) shapes_[index] = {};
        return is_sound_;
    }

    bool join(Path& path) {
        has_changed_ = true;
        const std::optional<int32_t> known = shapes_[path.index].stack_pointer,
                                     depth = path.state.depth();
        const bool is_at_odds = known && depth && known != depth;
        if (is_at_odds && path.may_be_dead) return false;
        if (flow_.is_settled(path.index)) {
            is_sound_ &= !is_at_odds;
            return false;
        }
        const auto [earlier, is_first] = at_labels_.try_emplace(path.index, path.state);
        if (is_first) return true;
        if (!earlier->second.meet(path.state)) return false;
        path.state = earlier->second;
        return true;
    }

    bool run(Path& path, const Instruction& instruction) {
        TracedFrame& frame = path.state;
        FrameShape& shape = shapes_[path.index] =
            has_changed_ ? frame.shape() : shapes_[path.index - 1];
        has_changed_ = instruction.flow == Flow::call;
        trail_.push_back(path.index);
        path.may_be_dead =
            instruction.flow == Flow::call || (path.may_be_dead && instruction.is_padding);
        switch (instruction.flow) {
        case Flow::call:
            frame.call();
            // A call's shape is also asked for while its callee runs.
            if (shape.anchor) shape.anchor = frame.shape().anchor;
            break;
        case Flow::returns: is_sound_ &= can_return(frame); break;
        case Flow::jump:
            // Go's prologue starts over after a call that has put the link register back.
            if (instruction.via == Via::direct && instruction.target == code_[0].address)
                return shape.return_address != FrameShape::Location();
            [[fallthrough]];
        case Flow::branch:
            if (instruction.via == Via::table || instruction.via == Via::pointer)
                note_switch(frame);
            break;
        default:
            effects_.clear();
            arch_.decoder.stack_effects(
                text_.bytes.subspan(instruction.address - text_.address, instruction.size),
                effects_);
            is_sound_ &= !leaves_foreign_frame(frame);
            has_changed_ = frame.apply(effects_, instruction.address);
        }
        return true;
    }

    // The deepest counts: a shallower jump is a tail call.
    void note_switch(const TracedFrame& frame) {
        if (!at_switch_ || frame.depth() < at_switch_->depth())
            at_switch_ = frame;
        else if (frame.depth() == at_switch_->depth())
            at_switch_->meet(frame);
    }

    // False if a return from here would provably go astray.
    bool can_return(const TracedFrame& frame) const {
        const Registers& registers = arch_.abi.registers;
        return frame.depth().value_or(0) == 0 ||
               (!registers.has_link_register &&
                frame.stored_at(frame[registers.stack_pointer]).kind ==
                    TracedValue::Kind::return_address);
    }

    // Whether the instruction takes down a frame that some other code must have made.
    bool leaves_foreign_frame(const TracedFrame& frame) const {
        return std::ranges::any_of(effects_, [&](const StackEffect& effect) {
            return effect.kind == StackEffect::Kind::copy &&
                   effect.reg == arch_.abi.registers.stack_pointer &&
                   frame[effect.base].kind == TracedValue::Kind::callers_frame_pointer;
        });
    }

    const Arch& arch_;
    const Text& text_;
    const Body& body_;
    const std::vector<Instruction>& code_;
    Dataflow<TracedFrame> flow_;
    std::vector<FrameShape> shapes_;
    HashMap<size_t, TracedFrame> at_labels_;
    std::optional<TracedFrame> at_switch_;
    std::vector<size_t> trail_;
    std::vector<StackEffect> effects_;
    bool is_sound_ = true;
    bool has_changed_ = true; // the frame, since the latest shape; few instructions do that
};

} // namespace

std::vector<FrameShape> trace_shapes(const Arch& arch, const Text& text, const Body& body) {
    if (!arch.decoder.stack_effects || body.instructions().empty()) return {};
    return ShapeTracer(arch, text, body).shapes();
}

} // namespace perfplug
