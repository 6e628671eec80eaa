// SPDX-License-Identifier: MIT
#include "common/repair/jit-links.h"

namespace perfplug {

// Native code reaches generated code only through a pointer. If the call that the chain shows is
// a direct one, the function that used the pointer was skipped.
JitLink JitLinks::of_unknown_jit(size_t native_caller) const {
    const auto rest = frames_.subspan(native_caller);
    if (std::ranges::none_of(rest, &FrameFacts::is_root) || !rest[0]->site.code)
        return JitLink::unknown;
    const BinaryIndex& code = *rest[0]->site.code;
    const std::optional<Exit> call = code.call_before(rest[0]->site.address);
    if (!call) return JitLink::unknown;
    // A root calls main() or a thread's function through a pointer too.
    if (call->via != Instruction::Via::direct)
        return rest[0]->is_root ? JitLink::unknown : JitLink::holds;
    const Function* callee = code.functions().at(call->target);
    const auto is_jump = [](const Exit& exit) { return exit.return_address == 0; };
    return !callee || std::ranges::any_of(code.exits(*callee), is_jump) ? JitLink::unknown
                                                                        : JitLink::skips;
}

JitLink JitLinks::after(size_t index) {
    if (frames_[index]->needs_flag) {
        // Without the flag, a walk can't get from one compiled function to the next.
        const auto are_compiled = [](const FrameFacts* callee, const FrameFacts* caller) {
            return callee->needs_flag && callee->is_named && caller->needs_flag && caller->is_named;
        };
        if (!shows_flag_)
            shows_flag_ = std::ranges::adjacent_find(frames_, are_compiled) != frames_.end();
        return *shows_flag_ ? JitLink::holds : JitLink::unknown;
    }
    if (index >= run_end_) {
        run_end_ = index + 1;
        while (run_end_ < frames_.size() && frames_[run_end_]->backing == FrameFacts::Backing::jit)
            ++run_end_;
        run_link_ = of_unknown_jit(run_end_);
    }
    return run_link_ == JitLink::skips && index + 1 < run_end_ ? JitLink::unknown : run_link_;
}

} // namespace perfplug
