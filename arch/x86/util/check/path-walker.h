// SPDX-License-Identifier: MIT
// Follows every path through a function, and judges each call, return and meeting of paths.
//
// It steers the engine's worklist itself, since its paths lead into other functions and through
// tables. It goes depth first and takes a branch before what follows it, as objtool does, so that
// both name the same instruction. What is less certain waits until nothing else is left:
//   1. a label straight after a call, which may never return;
//   2. landing pads, and cold code whose extent is not known;
//   3. guesses at the targets of indirect jumps;
//   4. what follows a call that never returns, only so as not to count it as unreached.
#pragma once

#include "arch/x86/util/check/jump-tables.h"
#include "common/analysis/worklist.h"

namespace perfplug::x86::validator {

// What the walk from one function found in it, or in another that it jumps into.
struct FunctionVisit {
    const check::CheckedFunction *root = nullptr, *function = nullptr;
    check::FunctionOutcome outcome;
};

class PathWalker {
public:
    explicit PathWalker(const FileFacts& facts);

    // Appends a visit for `root`, then one for each function that it enters.
    void walk(const check::CheckedFunction& root, std::vector<FunctionVisit>& visits);

private:
    // A point that a path has come to.
    struct Path {
        uint64_t address = 0;
        const check::CheckedFunction* function = nullptr; // that holds it, or last did
        StepId previous = no_step, after_call = no_step;
        Replacement replacement; // that it is inside of, if any
        bool is_resumed = false; // its alternatives are done, and `previous` is its own step
        bool is_guess = false;
        bool is_dead = false; // it passed a call that never returns
        PathState state;
    };

    // path-walker.cpp: the flow of control. Those that return bool say whether the path goes on.
    void walk_once();
    bool take_next(Path& path);
    void follow(Path& path);
    void run(Path& path, const DecodedInstruction& instruction);
    bool execute(Path& path, const DecodedInstruction& instruction);
    bool advance(Path& path, const DecodedInstruction& instruction);
    bool is_past_cold_block(const Path& path) const;
    bool is_next_prologue(const Path& path, const DecodedInstruction& instruction) const;
    bool advance_if_it_returns(Path& path, const DecodedInstruction& instruction);
    bool is_split_stack_call(const Path& path, const DecodedInstruction& call);
    bool call(Path& path, const DecodedInstruction& instruction);
    bool branch(Path& path, const DecodedInstruction& instruction);
    bool jump(Path& path, uint64_t target, bool is_conditional);
    bool is_jump_to_nowhere(const Path& path, const check::CheckedFunction* to,
                            bool is_conditional);
    bool is_after_last_call(const Path& path);
    void fork(const Path& path, uint64_t target);
    uint64_t bound_of_index(const Path& path);
    SlicedValue value_of(const Operand& operand, const Path& path);
    void jump_indirectly(const Path& path, const SlicedValue& target);
    bool follow_kernel_tables(Path& path, const KernelSite& site);
    bool has_lost_jump() const; // one with unknown targets, that can't be a sound sibling call
    void guess_targets();
    Bytes code_at(uint64_t address);
    DecodedInstruction instruction_of(StepId step);

    // judge.cpp: what is wrong, or can't be told.
    bool may_enter(Path& path, StepId earlier);
    void judge_call(const Path& path, check::Callee callee);
    void judge_exit(const Path& path, check::Fault fault);
    bool falls_into_next(Path& path);
    bool surely_returns(StepId call);
    void assume_no_return(const check::CheckedFunction& function, StepId call);
    void judge_remains();
    uint64_t first_unreached(const check::CheckedFunction& function);
    void report(const Path& path, check::Fault fault, std::string detail = {});
    void doubt(const Path& path, check::Doubt reason);
    check::FunctionOutcome& outcome_of(const check::CheckedFunction& function);

    const FileFacts& facts_;
    FormDecoder& decoder_ = FormDecoder::shared(Mode::bits64);
    const uint64_t allowance_; // of steps, for any function
    check::Region region_;     // of the latest instruction

    const check::CheckedFunction* root_ = nullptr;
    std::vector<FunctionVisit> visits_;
    HashMap<const check::CheckedFunction*, size_t> visit_of_;
    Trail trail_;
    int64_t budget_ = 0;
    Worklist<Path> paths_;
    std::vector<StackEffect> effects_;
    std::vector<Path> indirect_jumps_; // one for each sketch
    std::vector<Path> unresolved_jumps_;
    std::optional<Path> scratch_sibling_call_; // reported only if nothing else is
    std::optional<PathState> saved_;           // by an unwind hint
    bool has_tracing_call_ = false;
    HashSet<uint64_t> dead_calls_, tables_done_;
    bool has_inner_targets_ = false, has_guessed_ = false, must_restart_ = false, is_done_ = false;
};

} // namespace perfplug::x86::validator
