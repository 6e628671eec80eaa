// SPDX-License-Identifier: MIT
// Walks the copy of a sample's stack, by CFI where there is some.
#pragma once

#include "common/base/hash-map.h"
#include "common/repair/code-address.h"
#include "common/repair/frame-examiner.h"
#include "common/runtimes/frame-reader.h"
#include "common/unwind/rule.h"

namespace perfplug {

class Walker {
public:
    Walker(Host host, FrameExaminer& examiner) : host_(host), examiner_(examiner) {}

    // Appends the user frames. The sample has at least its pc and stack pointer.
    void walk(const Arch& arch, std::endian order, const perfplug_sample& sample,
              perfplug_chain& chain, FrameReader* live);
    const Machine& machine() const { return machine_; }
    // These two have the register in each frame of the latest walk, by its index in the chain.
    std::span<const Word> stack_pointers() const { return stack_pointers_; }
    std::span<const Word> frame_pointers() const { return frame_pointers_; }
    // The first of a walked chain's frames that was left by a frame pointer that it may not keep,
    // or PERFPLUG_NO_FRAME.
    FrameId first_guess(const perfplug_chain& chain);

private:
    struct Place {
        FrameId frame = PERFPLUG_NO_FRAME;
        bool has_no_caller = false;
        bool is_plain = false;           // its rule is all that a step needs
        bool is_left_by_runtime = false; // its reader gives the caller
        const FrameFacts* facts = nullptr;
        const Rule* rule = nullptr; // null if neither CFI nor its instructions give one
    };
    struct Caller {
        Word address;
        bool was_interrupted = false;
        perfplug_reason skipped = PERFPLUG_NO_REASON; // why functions may lie between
    };

    Place place_at(uint64_t address, perfplug_role role);
    Place listed_place(FrameId frame, const ListedFrame& listed);
    const Rule* compile(const FrameFacts& facts, perfplug_role role);
    const Rule* traced_rule(const FrameFacts& facts);
    Word second_opinion(const FrameFacts& facts);
    bool find_frame_pointer(const FrameFacts& facts);
    void add(FrameId frame);

    FrameStep ask_runtime(FrameReader& live, const Place& place, const perfplug_sample& sample);
    Caller return_to(const FrameRegisters& caller);
    Caller step(const Place& place, const Place& callee);
    Caller leave_injected(const Place& place);
    std::optional<Place> place_of(const Caller& caller, Word stack_before);
    perfplug_reason why_lost(const Place& place, const Caller& caller, Word stack,
                             Word record) const;

    Word signal_registers();
    Word in_signal_frame(Word registers, int reg);
    bool is_at_signal_frame();
    Word cross_signal();

    // frame-pointer-steps.cpp
    Caller step_without_rule(const FrameFacts& facts);
    Caller leave_jit_leaf(const FrameFacts& leaf);
    Word leave_gate();
    static bool follows_gate_call(const FrameFacts& facts);
    bool is_as_called(const FrameFacts& leaf);
    const FrameFacts* as_return_address(Word word);
    Word as_on_entry();
    Word return_from_entry();
    Word follow_frame_pointer();
    Word in_record(int words);
    bool ends_back_chain(const FrameFacts& facts, Word stack);

    // shared-frame-steps.cpp
    const Rule* shared_frame_rule(const BinaryIndex& runtime);
    Word leave_shared_frame(const BinaryIndex& runtime);
    Word leave_interpreters_helper(const FrameFacts& facts);
    bool leads_on(FunctionRef callee, Word return_address, uint64_t far_enough);
    bool can_enter(const FrameFacts& caller, FunctionRef callee);

    int sampled(unsigned number) const { return arch_->abi.registers.sampled(number); }
    uint64_t address_in(uint64_t word) const {
        return code_address(*arch_, host_, chain_->space, word);
    }

    Host host_;
    FrameExaminer& examiner_;
    std::deque<Rule> rules_;
    HashMap<const FrameFacts*, const Rule*> rule_of_, traced_rule_of_;
    HashMap<const BinaryIndex*, const Rule*> shared_frame_rules_;
    // Within a caller's and a callee's file.
    struct TwoFiles {
        ListedFiles files;
        CallPaths paths{files};
    };
    MemoMap<std::pair<const BinaryIndex*, const BinaryIndex*>, TwoFiles> paths_;
    IdTable<Place> places_;
    HashMap<FrameId, uint64_t> editions_; // of those that are in listed code

    // Of the current sample.
    const Arch* arch_ = nullptr;
    int stack_pointer_ = -1, frame_pointer_ = -1;
    perfplug_chain* chain_ = nullptr;
    Machine machine_;
    std::vector<Word> stack_pointers_, frame_pointers_;
    bool was_interrupted_ = false; // the current frame is not at a call
    bool has_switched_stack_ = false;
};

} // namespace perfplug
