// SPDX-License-Identifier: MIT
#include "common/unwind/chain-join.h"

#include "common/plugin/recording.h"
#include "common/repair/code-address.h"

namespace perfplug {

void ChainJoin::take_recorded_part(perfplug_chain& chain) {
    leaf_ = chain.count;
    while (leaf_ && host_.frame(chain.frames[leaf_ - 1]).context == PERFPLUG_USER) --leaf_;
    recorded_.assign(chain.frames + leaf_, chain.frames + chain.count);
    chain.count = leaf_;
}

// Repeats the kernel's walk within the dump, and one record beyond. Equal return addresses would
// not do to find a common frame, because a recursion has many.
void ChainJoin::retrace(const Arch& arch, Machine dump, const perfplug_sample& sample,
                        uint32_t space) {
    const Registers& registers = arch.abi.registers;
    const FrameLayout& layout = arch.abi.frame_layout;

    visits_.clear();
    Word record = sampled_register(sample, registers.sampled(registers.frame_pointer));
    bool is_in_step = true;
    for (size_t entry = layout.entries_before_records; record && entry < recorded_.size();
         ++entry) {
        const Word next = dump.read_at(record, layout.saved_frame_pointer);
        const Word return_address =
            dump.read_at(layout.is_back_chain ? next : record, layout.saved_return_address);
        if (return_address)
            is_in_step = code_address(arch, host_, space, *return_address) ==
                         host_.frame(recorded_[entry]).address;
        if (is_in_step) visits_.push_back({*record, entry});
        record = next;
    }
}

bool ChainJoin::leads_to_root(std::span<const FrameId> callers, uint32_t space) {
    for (const FrameId frame : callers) {
        const FrameFacts& facts = *examiner_.of(frame, space).facts;
        if (!facts.may_be_return_address) return false;
        if (facts.is_root) return true;
    }
    return false;
}

void ChainJoin::join(perfplug_chain& chain, uint32_t index,
                     std::span<const FrameId> callers) const {
    if (index == leaf_) {
        chain.method = PERFPLUG_BY_FRAME_POINTER;
        callers = std::span(recorded_).subspan(1);
    } else {
        chain.joined_at = index;
    }
    const size_t count = std::min<size_t>(callers.size(), chain.capacity - index - 1);
    std::copy_n(callers.begin(), count, chain.frames + index + 1);
    chain.count = index + 1 + count;
}

void ChainJoin::extend(const Arch& arch, const Machine& dump, const perfplug_sample& sample,
                       std::span<const Word> frame_pointers, perfplug_chain& chain) {
    if (recorded_.size() < 2 || chain.count < leaf_ + 2 ||
        host_.frame(chain.frames[chain.count - 1]).origin != PERFPLUG_TRUNCATED)
        return;
    retrace(arch, dump, sample, chain.space);
    const uint32_t last = chain.count - 2;
    for (uint32_t index = last + 1; index-- > leaf_;) {
        const auto visit = std::ranges::find(visits_, frame_pointers[index], &Visit::record);
        const FrameExaminer::Known frame = examiner_.of(chain.frames[index], chain.space);
        if (visit == visits_.end() || (frame.starts_subchain && index != leaf_)) continue;
        // Walked frames are given up only for a chain that does better.
        const auto callers = std::span(recorded_).subspan(visit->entry);
        const bool goes_on = index == last && frame.facts->rule.state == FrameState::framed &&
                             examiner_.of(callers[0], chain.space).facts->may_be_return_address;
        if (goes_on || leads_to_root(callers, chain.space)) return join(chain, index, callers);
    }
}

} // namespace perfplug
