// SPDX-License-Identifier: MIT
#include "plugins/unwind/walker.h"

#include <linux/perf_event.h>

#include "common/plugin/registers.h"

namespace perfplug {

const Rule* Walker::compile(const Entry& entry, perfplug_role role) {
    Code* code = entry.site.code;
    if (!code || &code->arch() != arch_) return nullptr;
    if (entry.routine && entry.routine.function->is_stub)
        return &rules_.emplace_back(Rule::at_entry(arch_->registers, code->elf().word_size()));
    const std::optional<CfiRow> row =
        code->cfi().row_at(entry.site.address - (role == PERFPLUG_RETURN_ADDRESS));
    return row ? &rules_.emplace_back(*arch_, *row) : nullptr;
}

Walker::Place Walker::place_at(uint64_t address, perfplug_role role) {
    const FrameId frame = host_.frame_at(chain_->space, address, PERFPLUG_USER, role);
    Place& place = places_[frame];
    if (place.entry) return place;
    const Entry* entry = entries_.of(frame, chain_->space).entry;
    const auto [known, is_new] = rule_of_.try_emplace(entry);
    if (is_new) known->second = compile(*entry, role);
    return place = {frame, entry, known->second};
}

void Walker::add(FrameId frame) {
    if (chain_->count < chain_->capacity) chain_->frames[chain_->count++] = frame;
}

// For a trampoline without CFI: the kernel's signal frame has the registers in a sample's order.
Word Walker::in_signal_frame(int reg) {
    const Word frame = machine_.get(sampled(arch_->registers.stack_pointer));
    const unsigned offset = arch_->frame_layout.signal_registers;
    if (!frame || !offset || machine_.word_size() != sizeof(uint64_t)) return std::nullopt;
    return machine_.read(*frame + offset + reg * sizeof(uint64_t));
}

// The kernel links its signal frame to the interrupted one, so it holds that pointer twice.
bool Walker::is_at_signal_frame() {
    const int frame_pointer = sampled(arch_->registers.frame_pointer);
    const Word record = machine_.get(frame_pointer), saved = in_signal_frame(frame_pointer);
    return record && saved > record && saved == machine_.read(*record);
}

Word Walker::cross_signal() {
    const int pc = int(arch_->registers.sampled_pc),
              stack_pointer = sampled(arch_->registers.stack_pointer);
    for (int reg = 0; reg <= std::max({31, pc, sampled(arch_->registers.return_address)}); ++reg)
        if (reg != stack_pointer) machine_.set(reg, in_signal_frame(reg));
    machine_.set(stack_pointer, in_signal_frame(stack_pointer));
    return machine_.get(pc);
}

// A word of the record that holds the current function's return address.
Word Walker::in_record(int words) {
    Word record = machine_.get(sampled(arch_->registers.frame_pointer));
    if (record && arch_->frame_layout.is_back_chain) record = machine_.read(*record);
    return record ? machine_.read(*record + int64_t{words} * machine_.word_size()) : Word();
}

Word Walker::follow_frame_pointer() {
    const FrameLayout& layout = arch_->frame_layout;
    const int stack_pointer = sampled(arch_->registers.stack_pointer);
    const int frame_pointer = sampled(arch_->registers.frame_pointer);
    const Word record = machine_.get(frame_pointer);
    if (!record || *record < machine_.get(stack_pointer).value_or(0)) return std::nullopt;
    const Word return_address = in_record(layout.saved_return_address);
    if (layout.is_back_chain) {
        machine_.set(stack_pointer, machine_.read(*record));
    } else {
        machine_.set(frame_pointer, in_record(layout.saved_frame_pointer));
        machine_.set(stack_pointer, layout.frame_end ? Word(*record + int64_t{*layout.frame_end} *
                                                                          machine_.word_size())
                                                     : Word());
    }
    machine_.set(sampled(arch_->registers.return_address), std::nullopt);
    return return_address;
}

// Without CFI, a leaf may not have made a record yet. Its return address is then still where the
// call put it, which shows if that call leads here.
Word Walker::leave_leaf(const Place& leaf) {
    const Registers& registers = arch_->registers;
    const Word top = machine_.get(sampled(registers.stack_pointer));
    const Word link = registers.has_link_register ? machine_.get(sampled(registers.return_address))
                      : top                       ? machine_.read(*top)
                                                  : Word();
    if (!link || link == in_record(arch_->frame_layout.saved_return_address))
        return follow_frame_pointer();

    const Entry& caller =
        *place_at(*link & arch_->code_address_mask, PERFPLUG_RETURN_ADDRESS).entry;
    const std::optional<Exit> call =
        caller.site.code ? caller.site.code->call_before(caller.site.address) : std::nullopt;
    const Routine routine = leaf.entry->routine;
    const bool leads_here = call && (caller.site.code != leaf.entry->site.code
                                         ? registers.has_link_register || leaf.entry->site.code
                                         : routine && routine.function->contains(call->target));
    if (leads_here) return Rule::at_entry(registers, machine_.word_size()).apply(machine_);
    return follow_frame_pointer();
}

Walker::Caller Walker::step(const Place& place, const Place& callee) {
    const bool is_signal =
        is_trampoline(*place.entry, was_interrupted_ ? nullptr : callee.entry) ||
        (place.entry->is_in_vdso && !place.rule && was_interrupted_ && is_at_signal_frame());
    if (is_signal && arch_->frame_layout.signal_registers &&
        !(place.rule && place.rule->saves_return_address()))
        return {cross_signal(), true};
    if (place.rule) return {place.rule->apply(machine_), is_signal};
    return {was_interrupted_ ? leave_leaf(place) : follow_frame_pointer()};
}

void Walker::walk(const Arch& arch, std::endian order, const perfplug_sample& sample,
                  perfplug_chain& chain) {
    arch_ = &arch;
    chain_ = &chain;
    const int stack_pointer = sampled(arch.registers.stack_pointer);
    const int pc = int(arch.registers.sampled_pc);
    machine_.start(bytes_of(sample.user_stack, sample.user_stack_size),
                   sampled_register(sample, stack_pointer).value_or(0), order,
                   sample.registers_abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8);
    const uint64_t* value = sample.registers;
    for (uint64_t bits = sample.event->sample_regs_user; bits; bits &= bits - 1)
        machine_.set(std::countr_zero(bits), *value++);

    Place place = place_at(machine_.get(pc).value_or(0), PERFPLUG_INTERRUPTED), callee = place;
    was_interrupted_ = true;
    perfplug_reason reason = PERFPLUG_DEPTH_LIMIT;
    while (chain.count + 1 < chain.capacity) {
        add(place.frame);
        if (place.rule && place.rule->is_outermost()) return;
        const Word stack_before = machine_.get(stack_pointer);
        const Caller caller = step(place, callee);
        if (caller.address == 0 && place.rule) return; // how coroutines mark their bottom

        // Only a leaf can share its stack pointer with its caller, and only a signal move it down.
        const Word stack = machine_.get(stack_pointer);
        const bool has_risen =
            !stack || !stack_before || *stack >= *stack_before + !was_interrupted_;
        callee = place;
        if (caller.address && (has_risen || caller.was_interrupted)) {
            const uint64_t address = *caller.address & arch.code_address_mask;
            was_interrupted_ = caller.was_interrupted;
            machine_.set(pc, address);
            place = place_at(address,
                             was_interrupted_ ? PERFPLUG_INTERRUPTED : PERFPLUG_RETURN_ADDRESS);
            if (was_interrupted_ ? place.entry->ground != Entry::Ground::unmapped
                                 : place.entry->may_be_return_address)
                continue;
        }
        const bool is_cut = machine_.ran_off_stack() && !caller.address;
        if (callee.entry->is_start_up && !(is_cut && callee.rule)) return;
        reason = is_cut        ? PERFPLUG_SHORT_DUMP
                 : callee.rule ? PERFPLUG_UNREADABLE
                               : callee.entry->why_unknown();
        break;
    }
    add(host_.derive(callee.frame, PERFPLUG_TRUNCATED, reason));
}

FrameId Walker::first_guess(const perfplug_chain& chain) {
    const Entry* callee = nullptr;
    for (const FrameId frame : std::span(chain.frames, chain.count)) {
        const Place& place = places_[frame];
        if (!place.entry) continue; // the kernel's, or a marker
        if (!place.rule && !place.entry->is_start_up && !is_trampoline(*place.entry, callee))
            return frame;
        callee = place.entry;
    }
    return PERFPLUG_NO_FRAME;
}

} // namespace perfplug
