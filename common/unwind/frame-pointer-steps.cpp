// SPDX-License-Identifier: MIT
// The Walker's steps out of code for which it has no rule.
#include "common/unwind/walker.h"

namespace perfplug {
namespace {

// A direct call can't enter other code than its target, unless that jumps on.
bool must_skip_a_function(const FrameFacts& caller, const FrameFacts& callee) {
    const BinaryIndex* code = caller.site.code;
    const std::optional<Exit> call = code ? code->call_before(caller.site.address) : std::nullopt;
    const Function* target = call && call->via == Instruction::Via::direct
                                 ? code->functions().at(call->target)
                                 : nullptr;
    return target && target != callee.holder.function &&
           std::ranges::all_of(code->exits(*target), &Exit::return_address);
}

} // namespace

// A word of the record that holds the current function's return address.
Word Walker::in_record(int words) {
    const Word record = machine_.get(frame_pointer_);
    return machine_.read_at(
        arch_->abi.frame_layout.is_back_chain ? machine_.read_at(record) : record, words);
}

Word Walker::follow_frame_pointer() {
    const FrameLayout& layout = arch_->abi.frame_layout;
    const Word record = machine_.get(frame_pointer_);
    if (!record || *record < machine_.get(stack_pointer_).value_or(0)) return std::nullopt;
    const Word return_address = in_record(layout.saved_return_address);
    if (layout.is_back_chain) {
        machine_.set(stack_pointer_, machine_.read(*record));
    } else {
        machine_.set(frame_pointer_, in_record(layout.saved_frame_pointer));
        machine_.set(stack_pointer_, layout.frame_end ? Word(*record + int64_t{*layout.frame_end} *
                                                                           machine_.word_size())
                                                      : Word());
    }
    machine_.set(sampled(arch_->abi.registers.return_address), std::nullopt);
    return return_address;
}

// An ABI that requires the back chain makes it null in a stack's first frame, such as clone()'s.
bool Walker::ends_back_chain(const FrameFacts& facts, Word stack) {
    const FrameLayout& layout = arch_->abi.frame_layout;
    return layout.is_back_chain && layout.is_required && !was_interrupted_ &&
           !has_switched_stack_ && facts.site.code && !facts.site.code->table() &&
           machine_.read_at(stack) == 0;
}

// Null unless the word may be a return address.
const FrameFacts* Walker::as_return_address(Word word) {
    const FrameFacts* facts =
        word ? place_at(address_in(*word), PERFPLUG_RETURN_ADDRESS).facts : nullptr;
    return facts && facts->may_be_return_address ? facts : nullptr;
}

// Where a call has just put the return address.
Word Walker::as_on_entry() {
    if (arch_->abi.registers.has_link_register)
        return machine_.get(sampled(arch_->abi.registers.return_address));
    return machine_.read_at(machine_.get(stack_pointer_));
}

Word Walker::return_from_entry() {
    return Rule::at_entry(*arch_).apply(machine_);
}

bool Walker::follows_gate_call(const FrameFacts& facts) {
    const BinaryIndex* code = facts.site.code;
    const std::string_view call = code ? code->arch().abi.frame_layout.gate.call : "";
    return !call.empty() &&
           text_of(code->elf().bytes_at(facts.site.address - call.size())).starts_with(call);
}

// In a vDSO that we lack, the gate shows by the call that its return address follows.
Word Walker::leave_gate() {
    const Word top = machine_.get(stack_pointer_);
    if (!top) return std::nullopt;
    for (const FrameShape& shape : arch_->abi.frame_layout.gate.shapes) {
        const FrameFacts* caller = as_return_address(
            machine_.read(*top - shape.stack_pointer.value_or(0) + shape.return_address.at));
        if (caller && follows_gate_call(*caller)) return Rule(*arch_, shape, true).apply(machine_);
    }
    return std::nullopt;
}

// A leaf may not have made a record yet. Its return address is then still where the call put it,
// which shows if that call leads here.
bool Walker::is_as_called(const FrameFacts& leaf) {
    const Word link = as_on_entry();
    const FrameFacts* caller = link == in_record(arch_->abi.frame_layout.saved_return_address)
                                   ? nullptr
                                   : as_return_address(link);
    const std::optional<Exit> call = caller && caller->site.code
                                         ? caller->site.code->call_before(caller->site.address)
                                         : std::nullopt;
    return call && (caller->site.code != leaf.site.code
                        ? arch_->abi.registers.has_link_register || leaf.site.code
                        : leaf.holder && leaf.holder.function->contains(call->target));
}

// We lack its bytes, so the top of the stack has to show whether it is in a prologue or an
// epilogue. A return address there may as well be left from an earlier call.
Walker::Caller Walker::leave_jit_leaf(const FrameFacts& leaf) {
    const Word top = machine_.get(stack_pointer_), record = machine_.get(frame_pointer_);
    const Word link = as_on_entry();
    const bool is_frameless = leaf.rule.state == FrameState::frameless;
    if (is_frameless && as_return_address(link)) return {return_from_entry()};
    bool is_doubtful = is_frameless || leaf.may_be_in_prologue;

    if (!arch_->abi.registers.has_link_register && top && link) {
        const uint64_t word = machine_.word_size();
        if (link == record && as_return_address(machine_.read(*top + word))) {
            machine_.set(stack_pointer_, *top + word); // it has only pushed the frame pointer
            return {return_from_entry()};
        }
        const unsigned alignment = leaf.jit_runtime ? leaf.jit_runtime->jit_stack_alignment : 0;
        const FrameFacts* caller = top == record ? nullptr : as_return_address(link);
        const bool may_be_on_entry = caller != nullptr;
        if (alignment && caller && caller->backing == FrameFacts::Backing::jit &&
            (*top + word) % alignment == 0)
            return {return_from_entry()};
        if (!alignment && !is_frameless)
            is_doubtful = may_be_on_entry && (is_doubtful || !leaf.is_named || !leaf.jit_runtime);
        if (top == record) is_doubtful = false;
    } else if (is_as_called(leaf)) {
        return {return_from_entry()};
    }
    return {follow_frame_pointer(), false, is_doubtful ? PERFPLUG_FRAMELESS : PERFPLUG_NO_REASON};
}

Walker::Caller Walker::step_without_rule(const FrameFacts& facts) {
    if (facts.backing == FrameFacts::Backing::return_probe)
        return {follow_frame_pointer(), false, PERFPLUG_RETURN_PROBE};
    const FrameState state = facts.rule.state;
    if (state == FrameState::overwritten) return {};
    const bool is_jit = facts.backing == FrameFacts::Backing::jit;
    if (was_interrupted_ && !is_jit && state == FrameState::unknown && is_as_called(facts))
        return {return_from_entry()};

    Caller caller =
        was_interrupted_ && is_jit ? leave_jit_leaf(facts) : Caller{follow_frame_pointer()};
    if (state == FrameState::frameless && !is_jit) {
        caller.skipped = has_switched_stack_ ? PERFPLUG_STACK_SWITCH : PERFPLUG_FRAMELESS;
    } else if (state == FrameState::unknown && !caller.skipped &&
               (is_jit || facts.backing == FrameFacts::Backing::binary || facts.is_in_vdso)) {
        const FrameFacts* found = as_return_address(caller.address);
        if (found && must_skip_a_function(*found, facts)) caller.skipped = facts.why_unknown();
    }
    return caller;
}

} // namespace perfplug
