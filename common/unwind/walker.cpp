// SPDX-License-Identifier: MIT
#include "common/unwind/walker.h"

#include "common/plugin/recording.h"

#include "common/repair/jit-links.h"

namespace perfplug {
namespace {

// Where the back chain is optional, each allocation on the stack counts as overwriting it.
bool has_fixed_frame(const FrameFacts& facts, const CfiRow& row) {
    const Arch& arch = facts.site.code->arch();
    return arch.abi.frame_layout.is_back_chain && !arch.abi.frame_layout.is_required &&
           facts.holder && row.cfa().base != arch.abi.registers.stack_pointer &&
           std::ranges::count(facts.site.code->body(*facts.holder.function).instructions(),
                              Instruction::FramePointer::overwritten,
                              &Instruction::frame_pointer) == 1;
}

// Whether the code has changed the frame pointer and its CFI doesn't say so, as OCaml's.
bool hides_frame_pointer(const FrameFacts& facts, const CfiRow& row) {
    const Arch& arch = facts.site.code->arch();
    if (!arch.decoder.stack_effects ||
        (facts.rule.state != FrameState::framed && facts.rule.state != FrameState::unknown))
        return false;
    const RegisterRule::Kind kind = row.rule(arch.abi.registers.frame_pointer).kind;
    return kind == RegisterRule::Kind::same || kind == RegisterRule::Kind::undefined;
}

} // namespace

const Rule* Walker::compile(const FrameFacts& facts, perfplug_role role) {
    const BinaryIndex* code = facts.site.code;
    if (facts.shape)
        return facts.shape->leads_to_caller()
                   ? &rules_.emplace_back(*arch_, *facts.shape, code && code->table())
                   : nullptr;
    if (!code) return nullptr;
    if (facts.holder && facts.holder.function->is_stub())
        return &rules_.emplace_back(Rule::at_entry(*arch_));
    const std::optional<CfiRow> row =
        code->cfi().row_at(facts.site.address - (role == PERFPLUG_RETURN_ADDRESS));
    if (!row) return nullptr;
    if (!hides_frame_pointer(facts, *row))
        return &rules_.emplace_back(*arch_, *row, has_fixed_frame(facts, *row));
    const FrameShape traced =
        code->traced_shape_at(facts.site.address - (role == PERFPLUG_RETURN_ADDRESS));
    if (traced.state == FrameState::framed) return &rules_.emplace_back(*arch_, traced, false);
    Rule& rule = rules_.emplace_back(*arch_, *row);
    rule.lose_frame_pointer();
    return &rule;
}

const Rule* Walker::traced_rule(const FrameFacts& facts) {
    if (facts.shape || !facts.site.code) return nullptr;
    const auto [known, is_new] = traced_rule_of_.try_emplace(&facts);
    if (!is_new) return known->second;
    const FrameShape shape =
        facts.site.code->traced_shape_at(facts.site.address - !was_interrupted_);
    if (shape.leads_to_caller()) known->second = &rules_.emplace_back(*arch_, shape, false);
    return known->second;
}

// For where CFI has led nowhere.
Word Walker::second_opinion(const FrameFacts& facts) {
    if (facts.holder && facts.holder.function == facts.site.code->frame_sharer())
        return leave_interpreters_helper(facts);
    const Rule* traced = traced_rule(facts);
    return traced ? traced->apply(machine_) : Word();
}

// Until a callee has saved it, only the function that set it can tell: by the size of its frame.
bool Walker::find_frame_pointer(const FrameFacts& facts) {
    const Word top = machine_.get(stack_pointer_);
    if (machine_.get(frame_pointer_)) return true;
    if (!top || !facts.site.code) return false;
    const FrameShape shape =
        facts.site.code->traced_shape_at(facts.site.address - !was_interrupted_);
    if (!shape.stack_pointer || !shape.frame_pointer) return false;
    machine_.set(frame_pointer_, *top - *shape.stack_pointer + *shape.frame_pointer);
    return true;
}

Walker::Place Walker::place_at(uint64_t address, perfplug_role role) {
    const FrameId frame = host_.frame_at(chain_->space, address, PERFPLUG_USER, role);
    Place& place = places_[frame];
    if (place.facts) return place;
    const FrameFacts* facts = examiner_.of(frame, chain_->space).facts;
    // During an exec, the registers may be those of a program of another word size.
    if (facts->site.code && &facts->site.code->arch() != arch_)
        return {.frame = frame, .facts = facts};
    const auto [known, is_new] = rule_of_.try_emplace(facts);
    if (is_new) known->second = compile(*facts, role);
    const Rule* rule = known->second;
    return place = {.frame = frame,
                    .has_no_caller = (rule && rule->is_outermost()) ||
                                     facts->rule.state == FrameState::outermost ||
                                     (facts->is_root && facts->role == FunctionRole::leaves_stack),
                    .is_plain = rule && facts->backing == FrameFacts::Backing::binary &&
                                !facts->is_in_vdso && facts->role == FunctionRole::ordinary &&
                                facts->rule.state != FrameState::signal_return,
                    .facts = facts,
                    .rule = rule};
}

Walker::Place Walker::listed_place(FrameId frame, const ListedFrame& listed) {
    Place& place = places_[frame];
    if (std::exchange(editions_[frame], listed.edition) == listed.edition && place.facts)
        return place;
    const FrameFacts& facts = examiner_.of_listed(frame, chain_->space, listed.trace);
    return place = {.frame = frame,
                    .has_no_caller = facts.is_root,
                    .facts = &facts,
                    .rule = compile(facts, perfplug_role(host_.frame(frame).role))};
}

void Walker::add(FrameId frame) {
    if (chain_->count == chain_->capacity) return;
    stack_pointers_[chain_->count] = machine_.get(stack_pointer_);
    frame_pointers_[chain_->count] = machine_.get(frame_pointer_);
    chain_->frames[chain_->count++] = frame;
}

// Where the interrupted registers are, for a trampoline without CFI.
Word Walker::signal_registers() {
    const FrameLayout& layout = arch_->abi.frame_layout;
    const Word frame = machine_.get(stack_pointer_);
    if (!frame || !layout.signal_registers || machine_.word_size() != arch_->abi.word_size)
        return std::nullopt;
    const std::optional<OtherSignalFrame>& other = layout.other_signal_frame;
    const bool is_other =
        other && machine_.read(*frame + other->pointer_at) == *frame + other->points_to;
    return *frame + (is_other ? other->registers : layout.signal_registers);
}

Word Walker::in_signal_frame(Word registers, int reg) {
    const std::span<const int> order = arch_->abi.frame_layout.signal_order;
    const size_t slot = order.empty() ? reg : std::ranges::find(order, reg) - order.begin();
    if (!registers || (!order.empty() && slot == order.size())) return std::nullopt;
    return machine_.read(*registers + slot * arch_->abi.word_size);
}

// The kernel links its signal frame to the interrupted one, so it holds that pointer twice.
bool Walker::is_at_signal_frame() {
    const Word record = machine_.get(frame_pointer_),
               saved = in_signal_frame(signal_registers(), frame_pointer_);
    return record && saved > record && saved == machine_.read(*record);
}

Word Walker::cross_signal() {
    const int pc = int(arch_->abi.registers.sampled_pc);
    const Word registers = signal_registers();
    for (int reg = 0; reg <= std::max({31, pc, sampled(arch_->abi.registers.return_address)});
         ++reg)
        machine_.set(reg, in_signal_frame(registers, reg));
    return machine_.get(pc);
}

// To fake the call, the handler has pushed the link register, if there is one.
Walker::Caller Walker::leave_injected(const Place& place) {
    constexpr uint64_t pushed = 16;
    const Word interrupted = place.rule->apply(machine_), top = machine_.get(stack_pointer_);
    if (top && arch_->abi.registers.has_link_register) {
        machine_.set(sampled(arch_->abi.registers.return_address), machine_.read(*top));
        machine_.set(stack_pointer_, *top + pushed);
    }
    return {interrupted, true};
}

FrameStep Walker::ask_runtime(FrameReader& live, const Place& place,
                              const perfplug_sample& sample) {
    const Registers& registers = arch_->abi.registers;
    const bool has_link = registers.has_link_register && was_interrupted_;
    const FrameRegisters here{machine_.get(int(registers.sampled_pc)), machine_.get(stack_pointer_),
                              machine_.get(frame_pointer_),
                              has_link ? machine_.get(sampled(registers.return_address)) : Word()};
    return live
        .step({here, arch_->abi, machine_, was_interrupted_, place.facts->site.code != nullptr,
               sample.thread->tid, sample.time, place.facts->site.code, place.facts->site.address,
               place.facts->backing == FrameFacts::Backing::jit})
        .value_or(FrameStep());
}

Walker::Caller Walker::return_to(const FrameRegisters& caller) {
    machine_.set(stack_pointer_, caller.stack_pointer);
    machine_.set(frame_pointer_, caller.frame_pointer);
    machine_.set(sampled(arch_->abi.registers.return_address), caller.link);
    return {caller.pc};
}

Walker::Caller Walker::step(const Place& place, const Place& callee) {
    if (place.is_plain) {
        // Copying the Word whole would stall the processor.
        if (const Word address = place.rule->apply(machine_)) return {*address};
        return {};
    }
    const FrameFacts& facts = *place.facts;
    if (facts.is_in_vdso && !place.rule && was_interrupted_)
        if (const Word return_address = leave_gate()) return {return_address};
    if (is_trampoline(facts, was_interrupted_ ? nullptr : callee.facts) ||
        (facts.is_in_vdso && !place.rule && was_interrupted_ && is_at_signal_frame())) {
        const bool has_cfi = place.rule && (!arch_->abi.frame_layout.signal_registers ||
                                            place.rule->saves_return_address());
        if (!has_cfi && !arch_->abi.frame_layout.signal_registers) return {};
        // On the same stack, only the saved registers lie between the two frames.
        constexpr uint64_t largest_signal_frame = 32 << 10;
        const uint64_t frame = machine_.get(stack_pointer_).value_or(0);
        const Word interrupted = has_cfi ? place.rule->apply(machine_) : cross_signal();
        if (interrupted &&
            machine_.get(stack_pointer_).value_or(frame) - frame > largest_signal_frame)
            has_switched_stack_ = true;
        return {interrupted, true};
    }
    if (facts.role == FunctionRole::switches_stack && !(facts.shape && facts.shape->stack_pointer))
        has_switched_stack_ = true;
    if (facts.frame_sharer && shared_frame_rule(*facts.frame_sharer))
        return {leave_shared_frame(*facts.frame_sharer)};
    if (!place.rule) return step_without_rule(facts);
    if (facts.role == FunctionRole::injected) return leave_injected(place);
    // A later version of a runtime may make a record where the one that we know makes none.
    if (facts.backing == FrameFacts::Backing::jit && !was_interrupted_ &&
        machine_.get(frame_pointer_) == machine_.get(stack_pointer_))
        return {follow_frame_pointer()};
    return {place.rule->apply(machine_)};
}

// Empty if a step can't have led there.
[[gnu::always_inline]] inline std::optional<Walker::Place> Walker::place_of(const Caller& caller,
                                                                            Word stack_before) {
    // Only a leaf can share its stack pointer with its caller, and only a signal move it down.
    const Word stack = machine_.get(stack_pointer_);
    const bool has_risen = !stack || !stack_before || *stack >= *stack_before + !was_interrupted_;
    if (!caller.address || !(has_risen || caller.was_interrupted)) return std::nullopt;
    const uint64_t address = address_in(*caller.address);
    const Place place =
        place_at(address, caller.was_interrupted ? PERFPLUG_INTERRUPTED : PERFPLUG_RETURN_ADDRESS);
    if (caller.was_interrupted ? place.facts->backing == FrameFacts::Backing::unmapped
                               : !place.facts->may_be_return_address)
        return std::nullopt;
    machine_.set(int(arch_->abi.registers.sampled_pc), address);
    return place;
}

// `stack` and `record` are the place's own stack and frame pointers.
perfplug_reason Walker::why_lost(const Place& place, const Caller& caller, Word stack,
                                 Word record) const {
    const FrameFacts& facts = *place.facts;
    if (facts.backing == FrameFacts::Backing::return_probe) return PERFPLUG_RETURN_PROBE;
    const Word callers_stack = machine_.get(stack_pointer_);
    const bool has_led_elsewhere = place.rule && place.rule->has_computed_cfa() && stack &&
                                   callers_stack &&
                                   *callers_stack - *stack >= Machine::largest_stack;
    if (has_switched_stack_ || has_led_elsewhere) return PERFPLUG_STACK_SWITCH;
    if (!place.rule && facts.rule.state != FrameState::framed && facts.needs_flag)
        return PERFPLUG_JIT_CODE;
    if (machine_.ran_off_stack() && !caller.address) return PERFPLUG_SHORT_DUMP;
    if (!place.rule && facts.rule.state != FrameState::framed) return facts.why_unknown();
    const bool is_elsewhere = place.rule && facts.rule.state == FrameState::framed && stack &&
                              record.value_or(0) && *record - *stack >= Machine::largest_stack;
    return is_elsewhere ? PERFPLUG_STACK_SWITCH : PERFPLUG_UNREADABLE;
}

void Walker::walk(const Arch& arch, std::endian order, const perfplug_sample& sample,
                  perfplug_chain& chain, FrameReader* live) {
    arch_ = &arch;
    chain_ = &chain;
    stack_pointers_.resize(chain.capacity);
    frame_pointers_.resize(chain.capacity);
    stack_pointer_ = sampled(arch.abi.registers.stack_pointer);
    frame_pointer_ = sampled(arch.abi.registers.frame_pointer);
    machine_.start(bytes_of(sample.user_stack, sample.user_stack_size),
                   sampled_register(sample, stack_pointer_).value_or(0), order,
                   word_size_of(sample));
    const uint64_t* value = sample.registers;
    for (uint64_t bits = sample.event->sample_regs_user; bits; bits &= bits - 1, ++value)
        if (*value != unknown_register) machine_.set(std::countr_zero(bits), *value);
    bool lacks_frame_pointer = !machine_.get(frame_pointer_);

    const Word pc = machine_.get(int(arch.abi.registers.sampled_pc));
    Place place = place_at(pc.value_or(0), PERFPLUG_INTERRUPTED), callee = place;
    was_interrupted_ = true;
    has_switched_stack_ = false;
    if (place.facts->may_start_task &&
        machine_.get(sampled(arch.abi.frame_layout.clone.result)) == 0)
        return add(place.frame);
    perfplug_reason reason = PERFPLUG_DEPTH_LIMIT;
    FrameStep told{};
    while (chain.count + 2 < chain.capacity) {
        if (lacks_frame_pointer) [[unlikely]]
            lacks_frame_pointer = !find_frame_pointer(*place.facts);
        if (live) told = ask_runtime(*live, place, sample);
        if (told.name) {
            const FrameId named =
                told.name->frame(host_, host_.frame(place.frame).address,
                                 was_interrupted_ ? PERFPLUG_INTERRUPTED : PERFPLUG_RETURN_ADDRESS);
            add(named);
            if (told.listed) place = listed_place(named, *told.listed);
        } else if (was_interrupted_ || place.facts->backing != FrameFacts::Backing::return_probe) {
            add(place.frame);
        }
        if (told.gap) add(host_.derive(place.frame, PERFPLUG_MISSING, told.gap));
        if (place.has_no_caller || told.is_root) return;
        if (told.is_cut) {
            reason = machine_.stops_at_absent_page(dump_size(*sample.event, order))
                         ? PERFPLUG_ABSENT_PAGE
                         : PERFPLUG_SHORT_DUMP;
            break;
        }
        const Word stack = machine_.get(stack_pointer_), record = machine_.get(frame_pointer_);
        machine_.prefetch_above(stack.value_or(0));
        if (told.caller.pc && !told.name) places_[place.frame].is_left_by_runtime = true;
        const Caller caller = told.caller.pc ? return_to(told.caller) : step(place, callee);
        std::optional<Place> next = place_of(caller, told.shares_callers_frame ? Word() : stack);
        if (!next) [[unlikely]] {
            const bool is_cut = machine_.ran_off_stack() && !caller.address && place.rule;
            if (place.facts->is_root && !is_cut) return;
            if (caller.address == 0 && place.rule && place.facts->never_returns() &&
                !has_switched_stack_)
                return; // how coroutines mark their bottom
            if (ends_back_chain(*place.facts, stack)) return;
            reason = why_lost(place, caller, stack, record);
            if (reason == PERFPLUG_SHORT_DUMP &&
                machine_.stops_at_absent_page(dump_size(*sample.event, order)))
                reason = PERFPLUG_ABSENT_PAGE;
            if (place.is_plain && !is_cut) {
                machine_.set(stack_pointer_, stack);
                machine_.set(frame_pointer_, record);
                next = place_of({second_opinion(*place.facts)}, stack);
            }
            if (!next) break;
            reason = PERFPLUG_DEPTH_LIMIT;
        }
        if (caller.skipped && !told.gap)
            add(host_.derive(place.frame, PERFPLUG_MISSING, caller.skipped));
        was_interrupted_ = caller.was_interrupted;
        callee = std::exchange(place, *next);
    }
    add(host_.derive(place.frame, PERFPLUG_TRUNCATED, reason));
}

FrameId Walker::first_guess(const perfplug_chain& chain) {
    const std::span all(chain.frames, chain.count);
    const auto frames =
        all.first(chain.joined_at ? std::min(chain.joined_at, chain.count) : all.size());
    const auto has_no_guide = [&](FrameId frame) {
        const Place& place = places_[frame];
        return place.facts && !place.rule && place.facts->rule.state == FrameState::unknown &&
               !place.facts->is_root && !place.facts->frame_sharer && !place.is_left_by_runtime;
    };
    if (std::ranges::none_of(frames, has_no_guide)) return PERFPLUG_NO_FRAME;

    std::vector<FrameId> walked; // without the kernel's frames, and without markers
    std::vector<const FrameFacts*> walked_facts;
    for (const FrameId frame : frames)
        if (const FrameFacts* facts = places_[frame].facts) {
            walked.push_back(frame);
            walked_facts.push_back(facts);
        }
    for (const FrameId frame : all.subspan(frames.size()))
        walked_facts.push_back(examiner_.of(frame, chain.space).facts);
    JitLinks links(walked_facts);
    const auto was_left_as_gate = [&](size_t i) {
        return walked_facts[i]->is_in_vdso && i + 1 < walked_facts.size() &&
               follows_gate_call(*walked_facts[i + 1]);
    };
    for (size_t i = 0; i < walked.size(); ++i)
        if (has_no_guide(walked[i]) && !was_left_as_gate(i) &&
            !is_trampoline(*walked_facts[i], i ? walked_facts[i - 1] : nullptr) &&
            !(walked_facts[i]->backing == FrameFacts::Backing::jit &&
              links.after(i) == JitLink::holds))
            return walked[i];
    return PERFPLUG_NO_FRAME;
}

} // namespace perfplug
