// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/path-walker.h"

#include <utility>

#include "arch/x86/util/mode.h"

namespace perfplug::x86::validator {
namespace {

using namespace check;

// Each walk has a budget of steps, so that jumps into one huge function can't take quadratic time.
constexpr uint64_t steps_for_all = uint64_t{1} << 28, steps_per_byte = 16;
constexpr uint64_t least_allowance = 1 << 10, most_allowance = 1 << 22;
constexpr size_t max_waiting_paths = 1 << 18, max_noted_jumps = 64;
constexpr int32_t interrupt_frame_size = 5 * word_size;

// A callee writes %rax, but for a stack probe: mov $size, %eax; call probe; sub %rax, %rsp
uint16_t writes_of(const DecodedInstruction& instruction, Bytes code) {
    const bool gets_result = instruction.op == Op::call &&
                             !text_of(code.subspan(instruction.length)).starts_with("\x48\x29\xc4");
    return instruction.writes | gets_result << rax;
}

} // namespace

PathWalker::PathWalker(const FileFacts& facts)
    : facts_(facts),
      allowance_(std::clamp(steps_for_all / (facts.functions.all().size() + 1), least_allowance,
                            most_allowance)) {}

void PathWalker::walk(const CheckedFunction& root, std::vector<FunctionVisit>& visits) {
    root_ = &root;
    budget_ = int64_t(allowance_ + steps_per_byte * (root.end - root.start));
    dead_calls_.clear();
    has_tracing_call_ = false;
    do walk_once();
    while (must_restart_ && budget_ > 0);

    if (budget_ <= 0) {
        if (must_restart_) visits_.assign(1, {root_, root_, {}});
        outcome_of(root).add_doubt(Doubt::too_complex, root.start);
    } else if (!is_done_) {
        judge_remains();
    }
    std::ranges::move(visits_, std::back_inserter(visits));
}

void PathWalker::walk_once() {
    visits_.assign(1, {root_, root_, {}});
    visit_of_.clear();
    trail_.start(*root_);
    budget_ -= int64_t((root_->end - root_->start) / steps_per_byte);
    paths_.clear();
    indirect_jumps_.clear();
    unresolved_jumps_.clear();
    tables_done_.clear();
    saved_.reset();
    scratch_sibling_call_.reset();
    has_inner_targets_ = has_guessed_ = must_restart_ = is_done_ = false;

    Path path;
    path.address = root_->start;
    path.function = root_;
    do follow(path);
    while (!must_restart_ && !is_done_ && budget_ > 0 && take_next(path));
}

bool PathWalker::take_next(Path& path) {
    if (paths_.take(path, Unsure::after_exception)) return true;
    guess_targets();
    return paths_.take(path, has_lost_jump() ? Unsure::after_exception : Unsure::dead);
}

bool PathWalker::has_lost_jump() const {
    return std::ranges::any_of(unresolved_jumps_,
                               [](const Path& jump) { return !jump.state.is_as_on_entry(); });
}

Bytes PathWalker::code_at(uint64_t address) {
    if (address - region_.start >= region_.bytes.size()) {
        const Region* region = facts_.image.region_at(address);
        if (!region || !region->section->is_code()) return {};
        region_ = *region;
    }
    return region_.bytes.subspan(address - region_.start);
}

DecodedInstruction PathWalker::instruction_of(StepId step) {
    const uint64_t address = trail_[step].address;
    return decoder_.decode(code_at(address), address);
}

void PathWalker::follow(Path& path) {
    if (paths_.size() > max_waiting_paths) budget_ = 0;
    while (--budget_ > 0) {
        const Bytes code = code_at(path.address);
        if (code.empty()) return doubt(path, Doubt::undecodable);
        const DecodedInstruction instruction = decoder_.decode(code, path.address);
        if (!std::exchange(path.is_resumed, false)) {
            const StepId earlier = trail_.find(path.address);
            if (earlier != no_step && !may_enter(path, earlier)) return;
            path.previous = trail_.add({path.address, path.previous, path.after_call,
                                        path.state.sketch(), writes_of(instruction, code),
                                        instruction.length, uint8_t(trail_[earlier].visits + 1)});
            const KernelSite* site = facts_.kernel.at(path.address);
            if (site && !follow_kernel_tables(path, *site)) return;
        }
        if (instruction.op != Op::nop) path.after_call = no_step;
        if (!execute(path, instruction)) return;
    }
}

void PathWalker::run(Path& path, const DecodedInstruction& instruction) {
    if (!instruction.writes && instruction.op != Op::move) return; // it has no effects
    // A large frame's size is in a register, perhaps since before the call of a stack probe.
    const bool moves_stack = instruction.op == Op::add || instruction.op == Op::subtract;
    if (moves_stack && instruction.first.is(rsp) && instruction.second.type == Operand::Type::reg)
        if (const SlicedValue size = value_of(instruction.second, path);
            size.kind == SlicedValue::Kind::constant)
            return path.state.release(
                int32_t(instruction.op == Op::add ? size.number : -size.number));
    effects_.clear();
    stack_effects_of(Mode::bits64, instruction, effects_);
    path.state.apply(effects_, instruction);
}

// An operand of the instruction that the path is at.
SlicedValue PathWalker::value_of(const Operand& operand, const Path& path) {
    return slice(
        operand, path.previous, trail_, [this](StepId step) { return instruction_of(step); },
        budget_);
}

bool PathWalker::execute(Path& path, const DecodedInstruction& instruction) {
    if (instruction.op < Op::call) {
        if (is_next_prologue(path, instruction)) return false;
        run(path, instruction);
        return advance(path, instruction);
    }
    switch (instruction.op) {
    case Op::call: return call(path, instruction);
    case Op::jump:
        if (instruction.is_direct()) return jump(path, instruction.target(), false);
        if (facts_.image.import_at(instruction.callee()).empty())
            jump_indirectly(path, value_of(instruction.first, path));
        else
            judge_exit(path, Fault::modified_sibling_call);
        return false;
    case Op::ret: judge_exit(path, Fault::modified_return); return false;
    case Op::interrupt_return:
        path.state.release(interrupt_frame_size); // the kernel returns to itself to serialise
        return advance_if_it_returns(path, instruction);
    case Op::may_stop: run(path, instruction); return advance_if_it_returns(path, instruction);
    case Op::trap: {
        const KernelSite* here = facts_.kernel.at(instruction.address);
        const KernelSite* next = facts_.kernel.at(instruction.end());
        const bool goes_on = (here && here->is_warning) || (next && next->follows_live);
        if (goes_on && advance_if_it_returns(path, instruction))
            paths_.defer(path, Unsure::after_call);
        return false;
    }
    case Op::invalid: doubt(path, Doubt::undecodable); return false;
    default: return branch(path, instruction);
    }
}

bool PathWalker::advance(Path& path, const DecodedInstruction& instruction) {
    path.address = instruction.end();
    if (path.address == path.replacement.end)
        path.address = std::exchange(path.replacement, {}).resume;
    if (const KernelSite* site = facts_.kernel.at(path.address); site && site->follows_dead)
        return false;
    const bool leaves =
        path.address >= path.function->end &&
        (path.function->contains(instruction.address) || path.address == path.function->end);
    return leaves ? falls_into_next(path) : !is_past_cold_block(path);
}

// A compiler's cold blocks stand side by side, and one may end without a jump: at a call that never
// returns, or at __builtin_unreachable(). So a path stops where another function's jump enters.
bool PathWalker::is_past_cold_block(const Path& path) const {
    const CheckedFunction& function = *path.function;
    if (facts_.image.is_kernel()) return false;
    if (function.contains(path.address))
        return (function.is_cold_part || (function.is_guess() && &function != root_)) &&
               facts_.survey.is_entrance(path.address);
    return facts_.image.is_stripped() &&
           (facts_.survey.is_entrance(path.address) || facts_.functions.at(path.address));
}

// Where a function's end is not known, a call that never returns may lead into the next function.
bool PathWalker::is_next_prologue(const Path& path, const DecodedInstruction& instruction) const {
    return instruction.op == Op::move && instruction.first.is(rbp) && instruction.second.is(rsp) &&
           (path.function->is_guess() || !path.function->contains(instruction.address)) &&
           facts_.image.is_stripped() && path.state.is_set_up();
}

// Nothing but the callee's source says whether a call returns. If it doesn't, what follows is
// another block, which a jump reaches with a state of its own: so let that jump get there first.
bool PathWalker::advance_if_it_returns(Path& path, const DecodedInstruction& instruction) {
    if (dead_calls_.contains(instruction.address)) return false;
    path.after_call = path.previous;
    if (!advance(path, instruction)) return false;
    for (uint64_t next = path.address; !facts_.survey.is_label(next);) {
        const Bytes code = code_at(next);
        if (code.empty() || --budget_ <= 0) return true;
        const DecodedInstruction following = decoder_.decode(code, next);
        if (following.op != Op::nop) return true;
        next = following.end();
    }
    paths_.defer(path, Unsure::after_call);
    return false;
}

// mov $arguments, %r11d; call __morestack; ret. That runs the code after the ret, on a new stack.
bool PathWalker::is_split_stack_call(const Path& path, const DecodedInstruction& call) {
    constexpr uint8_t r11 = 11;
    const StepId before = trail_[path.previous].previous;
    if (!text_of(code_at(call.end())).starts_with('\xc3') || before == no_step ||
        !path.state.is_as_on_entry() || facts_.image.is_kernel())
        return false;
    const DecodedInstruction move = instruction_of(before);
    return move.first.is(r11) &&
           (move.op == Op::zero || move.second.type == Operand::Type::immediate);
}

bool PathWalker::call(Path& path, const DecodedInstruction& instruction) {
    const uint64_t target = instruction.callee();
    const bool is_local = instruction.is_direct() && target != path.function->start &&
                          (path.function->contains(target) ||
                           (target > path.replacement.start && target < path.replacement.end));
    if (is_local) {
        // A retpoline, a read of %rip, or a subroutine: a push and a jump.
        Path inner = path;
        inner.state.release(-word_size);
        inner.state.in_subroutine = true;
        inner.address = target;
        const bool may_return = target != instruction.end();
        if (may_return && advance_if_it_returns(path, instruction)) paths_.add(path);
        path = inner;
        return true;
    }

    if (is_split_stack_call(path, instruction)) {
        path.address = instruction.end();
        fork(path, path.address + 1);
        return true;
    }

    const Callee callee = facts_.callees.at(target);
    judge_call(path, callee);
    if (is_done_) return false;
    path.state.call();
    if (const uint64_t pad = facts_.pads.pad_for(instruction.end() - 1)) {
        Path landing = path;
        landing.state.after_unwinding = true;
        if (trail_.find(pad) == no_step && jump(landing, pad, true))
            paths_.defer(landing, Unsure::after_exception);
    }
    if (callee == Callee::never_returns || path.state.is_outermost()) {
        path.is_dead = true;
        if (advance(path, instruction) && !facts_.survey.is_label(path.address))
            paths_.defer(path, Unsure::dead);
        return false;
    }
    return advance_if_it_returns(path, instruction);
}

bool PathWalker::branch(Path& path, const DecodedInstruction& instruction) {
    run(path, instruction);
    // A stack probe is a loop that runs until %rsp equals another register.
    uint8_t limit = no_register;
    if (const StepId before = trail_[path.previous].previous;
        before != no_step && instruction.op >= Op::branch_if_equal) {
        const DecodedInstruction test = instruction_of(before);
        if (test.op == Op::compare && (test.first.is(rsp) || test.second.is(rsp))) {
            const Operand& other = test.first.is(rsp) ? test.second : test.first;
            if (other.type == Operand::Type::reg) limit = other.reg;
        }
    }

    Path& next = paths_.add(path);
    if (limit != no_register) {
        const bool jumps_if_equal = instruction.op == Op::branch_if_equal;
        (jumps_if_equal ? path : next).state.assume_rsp_equals(limit);
        (jumps_if_equal ? next : path).state.lose_stack(instruction);
    }
    if (!advance(next, instruction)) paths_.drop_last();
    return jump(path, instruction.target(), true);
}

bool PathWalker::jump(Path& path, uint64_t target, bool is_conditional) {
    const CheckedFunction& from = *path.function;
    if (target > path.replacement.start && target <= path.replacement.end) {
        path.address =
            target < path.replacement.end ? target : std::exchange(path.replacement, {}).resume;
        return true;
    }
    path.replacement = {};
    path.address = target;
    if (from.contains(target)) return true;

    const Callee callee = facts_.callees.at(target);
    if (callee == Callee::return_thunk || callee == Callee::indirect_thunk) {
        callee == Callee::return_thunk ? judge_exit(path, Fault::modified_return)
                                       : jump_indirectly(path, {});
        return false;
    }
    const CheckedFunction* to = facts_.functions.at(target);
    if (is_jump_to_nowhere(path, to, is_conditional)) return false;
    if (!to && facts_.image.is_code(target)) {
        const bool is_like_sibling_call =
            !is_conditional && target % function_alignment == 0 && path.state.is_as_on_entry();
        if (is_like_sibling_call || !facts_.image.is_stripped() || facts_.image.is_kernel())
            return true;
        // Cold code without a symbol or CFI: nothing says where it ends.
        path.is_guess = true;
        paths_.defer(path, Unsure::after_exception);
        return false;
    }

    bool is_sibling_call = !to || to->exemption != Doubt::none;
    if (!is_sibling_call && target == to->start && !to->is_cold_part) {
        const bool is_surely_function = !to->name.empty() || facts_.survey.is_called(target);
        is_sibling_call = is_surely_function || path.state.is_as_on_entry();
    }
    if (path.is_dead && !is_sibling_call && !to->is_cold_part && to != root_) return false;
    if (is_sibling_call) {
        if (!is_conditional && is_after_last_call(path))
            doubt(path, Doubt::unknown_return);
        else
            judge_exit(path, Fault::modified_sibling_call);
        return false;
    }
    // A guessed function has run on into a cold block of `to`, whose own walk covers the rest.
    if (root_->is_guess() && !to->is_guess() && !to->is_cold_part) return false;
    // What was taken for a function may as well be a run of cold blocks.
    path.is_guess |= to->is_guess() && to != root_;
    path.function = to;
    outcome_of(*to);
    return true;
}

void PathWalker::fork(const Path& path, uint64_t target) {
    --budget_;
    if (paths_.size() > max_waiting_paths) budget_ = 0;
    if (budget_ <= 0) return;
    Path other = path;
    other.after_call = no_step;
    if (jump(other, target, true)) paths_.add(other);
}

// From the `cmp $highest, index; ja default` that a switch starts with.
uint64_t PathWalker::bound_of_index(const Path& path) {
    constexpr int max_distance = 8;
    StepId step = trail_[path.previous].previous;
    for (int distance = 0; distance < max_distance && step != no_step; ++distance) {
        const DecodedInstruction instruction = instruction_of(step);
        const StepId before = trail_[step].previous;
        if (instruction.op == Op::branch_if_above && before != no_step &&
            instruction.end() <= path.address &&
            path.address - instruction.end() < max_distance * word_size) {
            const DecodedInstruction test = instruction_of(before);
            if (test.op == Op::compare && test.second.type == Operand::Type::immediate &&
                test.immediate() < max_table_entries)
                return test.immediate() + 1;
        }
        if (instruction.op >= Op::call) break;
        step = before;
    }
    return max_table_entries;
}

void PathWalker::jump_indirectly(const Path& path, const SlicedValue& target) {
    const StackSketch sketch = path.state.sketch();
    const auto is_alike = [&](const Path& other) {
        const StackSketch theirs = other.state.sketch();
        return theirs.is_set_up == sketch.is_set_up && !theirs.differs_in_depth(sketch);
    };
    const bool is_new = std::ranges::none_of(indirect_jumps_, is_alike);
    if (is_new && indirect_jumps_.size() < max_noted_jumps) indirect_jumps_.push_back(path);

    if (target.kind == SlicedValue::Kind::table_entry) {
        // An interpreter has hundreds of jumps through one table.
        if (!is_new && tables_done_.contains(target.number)) return;
        const std::vector<uint64_t> targets =
            table_targets(facts_, target, bound_of_index(path), *path.function, *root_);
        for (size_t index = targets.size(); index-- > 0;) fork(path, targets[index]);
        if (!targets.empty()) {
            tables_done_.insert(target.number);
            has_inner_targets_ = true;
            return;
        }
    }
    if (unresolved_jumps_.size() < max_noted_jumps) unresolved_jumps_.push_back(path);
}

// Gives the labels that only an indirect jump can lead to the state of such a jump.
void PathWalker::guess_targets() {
    if (indirect_jumps_.empty() || std::exchange(has_guessed_, true)) return;
    // One that leaves nothing on the stack may well be a sibling call.
    const auto in_frame = [](const Path& jump) { return !jump.state.is_as_on_entry(); };
    const auto framed = std::ranges::find_if(indirect_jumps_, in_frame);
    Path source = framed == indirect_jumps_.end() ? indirect_jumps_.front() : *framed;
    if (!has_lost_jump() && first_unreached(*source.function) == 0) return;
    source.is_guess |= indirect_jumps_.size() > 1;

    budget_ -= int64_t(source.function->end - source.function->start);
    const std::vector<uint64_t> targets = possible_targets(facts_, *source.function, *root_);
    has_inner_targets_ |= !targets.empty();
    for (const uint64_t target : targets)
        if (trail_.find(target) == no_step) fork(source, target);
}

// Returns false after queueing the instruction's alternatives, and last the instruction itself.
bool PathWalker::follow_kernel_tables(Path& path, const KernelSite& site) {
    switch (site.hint.kind) {
    case UnwindHint::Kind::none: break;
    case UnwindHint::Kind::depth:
        // Inline assembly can't know what the compiler has pushed, and its hint may be wrong.
        if (const StackSketch sketch = path.state.sketch();
            sketch.has_depth && !sketch.in_subroutine &&
            sketch.depth != site.hint.depth - word_size) {
            doubt(path, Doubt::unknown_stack);
            return false;
        }
        path.state.assume_depth(site.hint.depth);
        break;
    case UnwindHint::Kind::frame: path.state.assume_frame(); break;
    case UnwindHint::Kind::save: saved_ = path.state; break;
    case UnwindHint::Kind::restore: path.state = saved_.value_or(path.state); break;
    case UnwindHint::Kind::not_a_call_frame: doubt(path, Doubt::non_standard); return false;
    }
    if (site.replacements.empty() && site.fixup == 0 && site.jump_target == 0) return true;

    paths_.add(path).is_resumed = true;
    if (site.fixup != 0) fork(path, site.fixup);
    if (site.jump_target != 0) {
        const DecodedInstruction instruction = instruction_of(path.previous);
        fork(path, instruction.op == Op::jump ? instruction.end() : site.jump_target);
    }
    for (size_t index = site.replacements.size(); index-- > 0 && --budget_ > 0;) {
        const Replacement& replacement = site.replacements[index];
        Path& other = paths_.add(path);
        const bool is_empty = replacement.start == replacement.end;
        other.address = is_empty ? replacement.resume : replacement.start;
        other.replacement = is_empty ? Replacement() : replacement;
    }
    return false;
}

} // namespace perfplug::x86::validator
