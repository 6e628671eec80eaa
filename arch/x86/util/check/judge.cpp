// SPDX-License-Identifier: MIT
// The half of the PathWalker that decides what is wrong, and what can't be told.
#include "arch/x86/util/check/path-walker.h"

#include <utility>

#include "common/check/causes.h"

namespace perfplug::x86::validator {
namespace {

using namespace check;

constexpr uint8_t max_visits = 3;

// The text is objtool's: the register that the frame is found by, and the distance from it.
std::string cfa_of(const StackSketch& sketch) {
    if (sketch.is_set_up) return fmt::format("{}+{}", rbp, 2 * word_size);
    return fmt::format("{}{:+}", rsp, sketch.depth + int64_t{word_size});
}

} // namespace

FunctionOutcome& PathWalker::outcome_of(const CheckedFunction& function) {
    if (&function == root_) return visits_.front().outcome;
    const auto [found, is_new] = visit_of_.try_emplace(&function, visits_.size());
    if (is_new) visits_.push_back({root_, &function, {}});
    return visits_[found->second].outcome;
}

void PathWalker::doubt(const Path& path, Doubt reason) {
    if (path.is_dead) return;
    const uint64_t address =
        path.previous == no_step ? path.address : trail_[path.previous].address;
    outcome_of(*path.function).add_doubt(reason, address);
}

// One fault brings others with it, so a function gets its first finding, and then only its first
// call without a frame.
void PathWalker::report(const Path& path, Fault fault, std::string detail) {
    if (path.is_dead) return;
    if (path.is_guess) return doubt(path, Doubt::unknown_jump);
    const bool is_unprepared = !path.state.is_aligned_for_call() && !path.state.is_set_up();
    if (root_->is_guess()) {
        // A label inside a frame, taken for a function, seems to call without aligning the stack.
        const bool may_be_label = is_unprepared && !facts_.survey.is_called(root_->start);
        if (fault == Fault::no_frame ? may_be_label : fault != Fault::scratch_frame_pointer) {
            FunctionOutcome& of_root = outcome_of(*root_);
            of_root.doubt = Doubt::unknown_entry;
            of_root.doubt_address = root_->start;
            return;
        }
    }
    FunctionOutcome& outcome = outcome_of(*path.function);
    if (fault == Fault::no_frame ? outcome.has(fault) : !outcome.violations.empty()) return;

    Violation& violation = outcome.violations.emplace_back();
    violation.fault = fault;
    violation.address = trail_[path.previous].address;
    violation.detail = std::move(detail);
    violation.is_unprepared = is_unprepared;
    violation.follows_tracing_call = has_tracing_call_;
    if (facts_.wants_paths) trail_.trace(path.previous, violation);
}

// Whether a path that meets an earlier one has anything new to find beyond.
bool PathWalker::may_enter(Path& path, StepId earlier) {
    if (path.is_dead) return false;
    const TrailStep first = trail_[earlier];
    const StackSketch second = path.state.sketch();
    const KernelSite* site = facts_.kernel.at(path.address);
    if ((site && site->hint.kind != UnwindHint::Kind::none &&
         site->hint.kind != UnwindHint::Kind::save) ||
        first.sketch.in_subroutine || second.in_subroutine)
        return false;

    const bool differs_in_frame = first.sketch.is_set_up != second.is_set_up;
    const bool may_revisit = first.visits < max_visits;
    if (!differs_in_frame && !first.sketch.differs_in_depth(second))
        return second.is_scratch && !first.sketch.is_scratch && may_revisit;

    // If one of the two came straight from a call, that call evidently doesn't return.
    const StepId call = path.after_call != no_step ? path.after_call : first.after_call;
    if (call != no_step && !surely_returns(call)) {
        assume_no_return(*path.function, call);
        if (call != path.after_call && dead_calls_.insert(trail_[call].address).second)
            must_restart_ = true;
        return false;
    }
    // Inside a frame the depth may vary, as with alloca, as long as the epilogue copes.
    if (!differs_in_frame && second.is_set_up) return may_revisit;

    path.previous = trail_.add(
        {path.address, path.previous, no_step, first.sketch, 0, first.length, first.visits});
    report(path, Fault::state_mismatch,
           fmt::format("cfa1={} cfa2={}", cfa_of(first.sketch), cfa_of(second)));
    return false;
}

// This holds only for assembly: a compiler trusts `noreturn`, whatever the callee does.
bool PathWalker::surely_returns(StepId call) {
    const DecodedInstruction instruction = instruction_of(call);
    const CheckedFunction* caller = facts_.functions.at(instruction.address);
    if (!caller || is_compiled(*caller, facts_.image) || instruction.op != Op::call) return false;
    const CheckedFunction* callee = facts_.functions.at(instruction.callee());
    return callee && callee->start == instruction.callee() &&
           facts_.survey.is_self_contained(*callee);
}

// In assembly, a call that seems not to return may be a mistake, so it is counted as a doubt.
void PathWalker::assume_no_return(const CheckedFunction& function, StepId call) {
    if (!is_compiled(function, facts_.image) && instruction_of(call).op == Op::call)
        outcome_of(function).add_doubt(Doubt::unknown_return, trail_[call].address);
}

void PathWalker::judge_call(const Path& path, Callee callee) {
    has_tracing_call_ |= callee == Callee::needs_no_frame;
    if (callee == Callee::needs_no_frame || path.is_dead) return;
    if (path.state.has_frame()) {
        outcome_of(*path.function).calls = true;
        return;
    }
    if (path.state.is_outermost()) return doubt(path, Doubt::start_up);
    // In a kernel without symbols, a call as the first instruction is that of __fentry__.
    if (facts_.image.is_kernel() && root_->is_guess() && trail_[path.previous].previous == no_step)
        return;

    const bool is_first = !std::exchange(outcome_of(*path.function).calls, true);
    report(path, Fault::no_frame);
    // The walk can end here if this finding assumes no call to return, and no cold part is left.
    is_done_ = is_first && !root_->is_guess() && facts_.survey.is_self_contained(*root_) &&
               visits_.size() == 1 && !path.is_guess;
}

void PathWalker::judge_exit(const Path& path, Fault fault) {
    const PathState& state = path.state;
    if (!state.is_as_on_entry()) {
        if (state.has_lost_stack()) return doubt(path, Doubt::unknown_stack);
        if (!state.in_subroutine) report(path, fault);
        return;
    }
    // Like objtool, name the first return, even if it is another path that uses the register.
    if (!state.is_scratch() &&
        !(state.has_freed_rbp() && facts_.survey.overwrites_rbp(*path.function)))
        return;
    if (fault == Fault::modified_return)
        report(path, Fault::scratch_frame_pointer);
    else if (!scratch_sibling_call_)
        scratch_sibling_call_ = path;
}

// For __builtin_unreachable(), a compiler jumps to a label with no code: at the end of the
// function, or in an empty cold part. Whatever the linker has put there is not where the path
// leads.
bool PathWalker::is_jump_to_nowhere(const Path& path, const CheckedFunction* to,
                                    bool is_conditional) {
    const CheckedFunction& from = *path.function;
    const Image& image = facts_.image;
    const uint64_t target = path.address;
    if (!is_compiled(from, image)) return false;
    if (!to) {
        if (const Bytes code = code_at(target); !code.empty())
            return decoder_.decode(code, target).is_padding() && !facts_.kernel.at(target);
        return image.import_at(target).empty() &&
               (image.is_relocatable() || image.is_code(target - 1));
    }
    if (to == root_ || to->exemption != Doubt::none) return false;
    if (target != to->start)
        return from.is_cold_part && !to->is_cold_part && !visit_of_.contains(to);
    if (to->is_cold_part)
        return to->has_cfi && facts_.survey.starts_in_frame(*to) != path.state.is_set_up() &&
               (path.state.is_set_up() || path.state.is_as_on_entry());
    if (target == from.end || target == root_->end) return is_conditional || from.has_cfi;
    if (!is_conditional || !from.has_cfi || path.state.is_as_on_entry()) return false;
    doubt(path, Doubt::unknown_target);
    return true;
}

// After a call that never returns, gcc may jump to an empty block, and so to whatever is next.
bool PathWalker::is_after_last_call(const Path& path) {
    const StepId before = trail_[path.previous].previous;
    return (path.function->has_cfi || facts_.image.is_stripped()) && !path.state.is_as_on_entry() &&
           before != no_step && instruction_of(before).op == Op::call;
}

// The path has run off the end of its function. Returns whether to follow it into the next.
bool PathWalker::falls_into_next(Path& path) {
    const CheckedFunction& function = *path.function;
    if (path.is_dead) return false;
    if (path.after_call != no_step && !surely_returns(path.after_call)) {
        assume_no_return(function, path.after_call);
        return false;
    }

    const std::vector<CheckedFunction>& all = facts_.functions.all();
    const CheckedFunction* next = &function == &all.back() ? nullptr : &function + 1;
    const Image& image = facts_.image;
    if (next && image.region_at(next->start) != image.region_at(function.start)) next = nullptr;
    // Where the end is uncertain, or there is no symbol on either side, one function may go on.
    const bool is_one_function =
        next && (!function.has_exact_end ||
                 (function.name.empty() && !function.is_cold_part && next->is_cold_part &&
                  !facts_.survey.is_entrance(next->start)));
    if (is_one_function && path.address == next->start && next->exemption == Doubt::none) {
        path.function = next;
        outcome_of(*next);
        return true;
    }
    // Without a symbol, only CFI says where the function ends, and assembly may end that early.
    if (function.name.empty() && !facts_.functions.at(path.address)) {
        const Bytes code = code_at(path.address);
        if (!code.empty() && decoder_.decode(code, path.address).op == Op::ret) return true;
    }
    // A compiler emits no instruction for __builtin_unreachable(). Only an object file tells
    // whether a function with CFI is a compiler's.
    const bool is_compilers_work =
        function.is_cold_part ||
        (image.is_relocatable() ? image.names_its_compiler() : function.has_cfi);
    const bool may_be_unreachable = is_compilers_work && !image.is_kernel();
    if (is_one_function || function.is_guess())
        doubt(path, Doubt::unknown_entry);
    else if (may_be_unreachable)
        doubt(path, Doubt::open_end);
    else
        report(path, Fault::falls_through,
               next ? label_of(next->start, image, facts_.functions) : "");
    return false;
}

uint64_t PathWalker::first_unreached(const CheckedFunction& function) {
    for (uint64_t address = function.start; address < function.end;) {
        if (const StepId step = trail_.find(address); step != no_step) {
            address += trail_[step].length;
            continue;
        }
        const DecodedInstruction instruction = decoder_.decode(code_at(address), address);
        if (!instruction.is_padding()) return address;
        address += instruction.padding_length();
    }
    return 0;
}

void PathWalker::judge_remains() {
    bool is_all_reached = true;
    for (FunctionVisit& visit : visits_) {
        const CheckedFunction& function = *visit.function;
        if (&function != root_ && !function.is_cold_part) continue;
        budget_ -= int64_t(function.end - function.start) / 4;
        const uint64_t address = budget_ > 0 ? first_unreached(function) : function.start;
        if (address == 0) continue;
        is_all_reached = false;
        visit.outcome.add_doubt(has_lost_jump() ? Doubt::unknown_jump : Doubt::unreached, address);
    }
    // A jump with nowhere to go inside the function leaves it, unless it has a cold part that
    // neither a symbol nor CFI shows.
    const bool may_have_hidden_part = facts_.image.is_stripped() && !root_->has_cfi;
    for (const Path& jump : unresolved_jumps_)
        if (may_have_hidden_part && !has_inner_targets_ && jump.state.is_set_up())
            doubt(jump, Doubt::unknown_jump);
        else if (!has_inner_targets_ &&
                 (is_all_reached || jump.state.has_lost_stack() || jump.state.is_as_on_entry()))
            judge_exit(jump, Fault::modified_sibling_call);
    if (scratch_sibling_call_) report(*scratch_sibling_call_, Fault::scratch_frame_pointer);
}

} // namespace perfplug::x86::validator
