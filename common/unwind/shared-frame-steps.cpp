// SPDX-License-Identifier: MIT
// The Walker's steps out of generated code that runs in its interpreter's C frame, as LuaJIT's
// traces do. The interpreter's CFI describes that frame, but not how much a trace has added below.
#include "common/plugin/linked-files.h"
#include "common/unwind/walker.h"

namespace perfplug {

// Null unless that frame is found by the stack pointer alone.
const Rule* Walker::shared_frame_rule(const BinaryIndex& runtime) {
    const auto [known, is_new] = shared_frame_rules_.try_emplace(&runtime);
    if (!is_new || &runtime.arch() != arch_) return known->second;
    if (const std::optional<CfiRow> row = runtime.cfi().row_at(runtime.frame_sharer()->start))
        if (const Rule& rule = rules_.emplace_back(*arch_, *row); rule.return_address_height())
            known->second = &rule;
    return known->second;
}

bool Walker::can_enter(const FrameFacts& caller, FunctionRef callee) {
    const BinaryIndex* const callers_file = caller.site.code;
    const auto both_files = [&] { return TwoFiles{{{callers_file, callee.code}, true}}; };
    return !callers_file ||
           paths_.get({callers_file, callee.code}, both_files).paths.enters(caller.site, callee) !=
               Certainty::no;
}

// Spill slots may still hold the return addresses of earlier calls. From such a one, no sound links
// lead up to the frames that are live.
bool Walker::leads_on(FunctionRef callee, Word return_address, uint64_t far_enough) {
    for (uint64_t below = 0; return_address;) {
        const Place place = place_at(address_in(*return_address), PERFPLUG_RETURN_ADDRESS);
        const uint64_t stack = machine_.get(stack_pointer_).value_or(0);
        if (stack <= below || !place.facts->may_be_return_address ||
            !can_enter(*place.facts, callee))
            return false;
        if (place.has_no_caller || !place.is_plain || !place.facts->holder || stack > far_enough)
            return true;
        below = stack;
        callee = place.facts->holder;
        return_address = place.rule->apply(machine_);
    }
    return machine_.ran_off_stack();
}

Word Walker::leave_shared_frame(const BinaryIndex& runtime) {
    const Rule* rule = shared_frame_rule(runtime);
    const Word top = machine_.get(stack_pointer_);
    if (!rule || !top) return std::nullopt;
    const int64_t height = rule->return_address_height().value_or(0);
    const uint64_t farthest = runtime.runtime()->most_added_to_frame;
    for (uint64_t added = 0; added <= farthest; added += machine_.word_size()) {
        const Word word = machine_.read(*top + added + height);
        if (!word) return std::nullopt;
        const perfplug_mapping* mapping = host_.mapping_at(chain_->space, address_in(*word));
        if (!mapping || !is_linked_file(mapping->module)) continue;
        const FrameFacts* caller = as_return_address(word);
        if (!caller || !caller->site.code) continue;

        const Machine before = machine_;
        machine_.set(stack_pointer_, *top + added);
        const Word return_address = rule->apply(machine_);
        const Machine after = machine_;
        const bool is_live = leads_on({&runtime, runtime.frame_sharer()}, return_address,
                                      *top + farthest + height + machine_.word_size());
        machine_ = is_live ? after : before;
        if (is_live) return return_address;
    }
    runtime.give_up(GivenUp::shared_frame);
    return std::nullopt;
}

// The same CFI covers the small functions that traces call, and the code by which they exit.
Word Walker::leave_interpreters_helper(const FrameFacts& facts) {
    const FrameFacts* caller = was_interrupted_ ? as_return_address(as_on_entry()) : nullptr;
    if (caller && (caller->backing == FrameFacts::Backing::jit ||
                   (caller->site.code && can_enter(*caller, facts.holder))))
        return return_from_entry();
    return leave_shared_frame(*facts.site.code);
}

} // namespace perfplug
