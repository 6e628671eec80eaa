// SPDX-License-Identifier: MIT
#include "host/stacks/repair-queue.h"

#include "common/plugin/host.h"

namespace perfplug {

void adopt_frames(const Frames& frames, const perfplug_stack& repaired,
                  std::span<const FrameId> own, std::vector<FrameId>& adopted) {
    const std::span recorded = recorded_frames_of(repaired);
    adopted.assign(repaired.frames, repaired.frames + repaired.count);
    if (own.size() != recorded.size()) return;
    size_t next = 0; // the frames that repair kept are in their recorded order
    for (FrameId& frame : adopted) {
        size_t at = next;
        if (at < recorded.size() && recorded[at] != frame)
            at = frames[frame].origin == PERFPLUG_RECORDED
                     ? std::ranges::find(recorded.subspan(at), frame) - recorded.begin()
                     : recorded.size();
        if (at == recorded.size()) continue;
        frame = own[at];
        next = at + 1;
    }
}

void RepairQueue::judge(int verdict, int reason, FrameId culprit) {
    if (!judged_ || verdict < PERFPLUG_WHOLE || verdict > PERFPLUG_MARKED) return;
    if (has_verdict_ && verdict <= judged_->verdict) return;
    has_verdict_ = true;
    judged_->verdict = verdict;
    judged_->reason = reason;
    judged_->culprit = culprit < frames_.size() ? culprit : PERFPLUG_NO_FRAME;
}

// An unwinder has left its findings in the frames themselves. A repaired file states its verdict,
// and its frames only tell whose fault that was.
void RepairQueue::judge_by_frames(const ChainBuilder& built) {
    const std::span frames = built.frames();
    const uint8_t method = built.chain().method;
    if (method == PERFPLUG_NOT_WALKED)
        return judge(PERFPLUG_UNCHECKED, PERFPLUG_NO_CHAIN, PERFPLUG_NO_FRAME);
    if (method == PERFPLUG_BY_FRAME_POINTER &&
        (frames.empty() || frames_[frames.back()].origin == PERFPLUG_RECORDED))
        return;
    const RepairedChain* stated = method == PERFPLUG_BY_REPAIR ? &built.repaired() : nullptr;
    for (size_t i = 0; i < frames.size(); ++i) {
        const perfplug_frame& frame = frames_[frames[i]];
        if (frame.origin == PERFPLUG_RECORDED) continue;
        const int verdict = frame.origin == PERFPLUG_INFERRED ? PERFPLUG_MENDED : PERFPLUG_MARKED;
        if (!stated || (verdict == stated->verdict && frame.reason == stated->reason))
            judge(verdict, frame.reason, i > 0 ? frames[i - 1] : PERFPLUG_NO_FRAME);
    }
    if (stated) judge(stated->verdict, stated->reason, PERFPLUG_NO_FRAME);
    judge(PERFPLUG_WHOLE, PERFPLUG_NO_REASON, PERFPLUG_NO_FRAME);
}

void RepairQueue::add(const Order& order, ChainBuilder& built, bool may_wait) {
    perfplug_stack& stack = *order.stack;
    stack.size = sizeof stack;
    stack.recorded = arena_.copy(built.frames());
    stack.recorded_count = built.frames().size();
    stack.culprit = PERFPLUG_NO_FRAME;
    stack.verdict = PERFPLUG_UNCHECKED;
    judged_ = &stack;
    has_verdict_ = false;
    judge_by_frames(built);
    judged_ = nullptr;

    built.chain().id = stack.id;
    bool waits = order.from && !order.from->is_repaired;
    for (Plugin* plugin : order.plugins)
        if (may_wait && plugin->entry().foresee)
            waits |= plugin->run(&perfplug_plugin::foresee, &built.chain()) == PERFPLUG_OK;
    if (waits)
        waiting_.push_back({order, built.chain(), finder_.user_space().snapshot(), has_verdict_});
    else
        repair({order, built.chain(), nullptr, has_verdict_});
}

void RepairQueue::start_from(const Model& model, const perfplug_stack& stack) {
    const std::span own = recorded_frames_of(stack), models = recorded_frames_of(model.stack);
    adopt_frames(frames_, model.stack, own, adopted_);
    builder_.restore(builder_.chain(), adopted_);
    builder_.chain().method = model.stack.method;
    if (!model.has_verdict) return;
    const size_t at = std::ranges::find(models, model.stack.culprit) - models.begin();
    has_verdict_ = false;
    judge(model.stack.verdict, model.stack.reason, at < own.size() ? own[at] : model.stack.culprit);
}

void RepairQueue::repair(const Waiting& waiting) {
    const Order& order = waiting.order;
    perfplug_stack& stack = *order.stack;
    perfplug_chain& chain = builder_.chain();
    const std::span recorded = recorded_frames_of(stack);
    builder_.restore(waiting.chain, recorded);
    judged_ = &stack;
    has_verdict_ = waiting.has_verdict;
    if (order.from) start_from(*order.from, stack);
    for (Plugin* plugin : order.plugins) {
        chain.was_edited =
            plugin->entry().foresee && !std::ranges::equal(builder_.frames(), recorded);
        edit_chain(*plugin, builder_, &perfplug_plugin::stack);
    }
    judged_ = nullptr;

    const bool is_prefix = chain.count <= recorded.size() &&
                           std::ranges::equal(builder_.frames(), recorded.first(chain.count));
    stack.frames = is_prefix ? stack.recorded : arena_.copy(builder_.frames());
    stack.count = chain.count;
    stack.method = chain.method;
    if (order.as) *order.as = {stack, true, has_verdict_};
}

void RepairQueue::finish_all_but(size_t count) {
    for (; waiting_.size() > count; waiting_.pop_front()) {
        finder_.enter(*waiting_.front().space, true);
        repair(waiting_.front());
        finder_.leave();
    }
}

void RepairQueue::finish_up_to(uint32_t stack_id) {
    while (!waiting_.empty() && waiting_.front().order.stack->id <= stack_id)
        finish_all_but(waiting_.size() - 1);
}

} // namespace perfplug
