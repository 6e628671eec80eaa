// SPDX-License-Identifier: MIT
#include "common/repair/pointer-targets.h"

#include <set>

namespace perfplug {
namespace {

// Past these, one answer is too unlikely to be worth the search. They hold for each file, so that
// the number of files changes no answer.
constexpr size_t most_reached = 50, most_examined = 150;

} // namespace

// Adds to `reached` whatever jumps into it, or makes an admitted call to one of `callees`; these
// are `reached` itself if there are none. False if that is too much.
bool PointerTargets::grow(std::vector<FunctionRef>& reached, std::span<const FunctionRef> callees,
                          bool (*admits_call)(FrameState)) {
    std::set<FunctionRef> known(reached.begin(), reached.end());
    struct Effort {
        size_t examined = 0, reached = 0;
    };
    HashMap<const BinaryIndex*, Effort> efforts;
    const auto add_callers = [&](FunctionRef callee, bool by_call, bool by_jump) {
        const std::optional<std::vector<FunctionRef>> callers = process_.likely_callers(callee);
        if (!callers) return false;
        for (const FunctionRef caller : *callers) {
            if (known.contains(caller)) continue;
            Effort& effort = efforts[caller.code];
            if (++effort.examined > most_examined || effort.reached == most_reached) {
                caller.code->give_up(GivenUp::backward_search);
                return false;
            }
            const auto leads_there = [&](const Exit& exit) {
                return (exit.return_address ? by_call && admits_call(exit.state) : by_jump) &&
                       process_.leads_to(*caller.code, exit, callee);
            };
            if (std::ranges::none_of(caller.code->exits(*caller.function), leads_there)) continue;
            known.insert(caller);
            // Nearly everything leads to write() by way of abort(), and no sample was taken there.
            if (callees.empty() && !caller.code->returns(*caller.function)) continue;
            reached.push_back(caller);
            ++effort.reached;
        }
        return true;
    };
    for (const FunctionRef callee : callees)
        if (!add_callers(callee, true, false)) return false;
    for (size_t i = 0; i < reached.size(); ++i) // NOLINT(modernize-loop-convert): it grows
        if (!add_callers(reached[i], callees.empty(), true)) return false;
    return true;
}

bool PointerTargets::has_no_caller(FunctionRef routine) {
    const auto calls_it = [&](FunctionRef caller) {
        return caller != routine &&
               std::ranges::any_of(caller.code->exits(*caller.function), [&](const Exit& exit) {
                   return process_.leads_to(*caller.code, exit, routine);
               });
    };
    const std::optional<std::vector<FunctionRef>> callers = process_.likely_callers(routine);
    return !callers || std::ranges::none_of(*callers, calls_it);
}

// A function that nothing calls or points to may be dead code. But it may as well be found through
// a table in a form that we don't know. A library's exports are there for others to name.
bool PointerTargets::may_have_unseen_pointer(FunctionRef routine) {
    BinaryIndex& code = *routine.code;
    const Function& function = *routine.function;
    if (function.is_stub || code.is_c_library() || code.is_cold_part(function)) return false;
    if (process_.is_exported(routine)) {
        if (process_.looks_up_names()) return true;
        if (!code.has_entry_point()) return false;
    }
    return !code.is_root(function) && has_no_caller(routine);
}

PointerTargets::Set PointerTargets::taken_among(const std::vector<FunctionRef>& routines) {
    Set set;
    for (const FunctionRef routine : routines) {
        set.is_exported = set.is_exported || process_.is_exported(routine);
        if (std::vector<BinaryIndex*> taken_in = process_.files_taking_address(routine);
            !taken_in.empty()) {
            set.taken.push_back({routine, std::move(taken_in)});
        } else if (!set.may_lack_some && may_have_unseen_pointer(routine)) {
            routine.code->give_up(GivenUp::unseen_pointer);
            set.may_lack_some = true;
        }
    }
    if (set.is_exported && !process_.files().are_all) {
        leaf_.code->give_up(GivenUp::absent_binary);
        set.may_lack_some = true;
    }
    return set;
}

const PointerTargets::Set& PointerTargets::frameless() {
    if (frameless_) return *frameless_;
    reached_frameless_ = {leaf_};
    const bool is_whole = grow(reached_frameless_, {}, may_be_frameless);
    frameless_ = taken_among(reached_frameless_);
    frameless_->is_too_large = !is_whole;
    return *frameless_;
}

PointerTargets::Set PointerTargets::framed(BinaryIndex& caller, bool c_library_counts) {
    if (caller.is_unsearchable()) {
        caller.give_up(GivenUp::large_binary);
        return {.taken = {}, .is_too_large = true};
    }
    if (!framed_) {
        std::vector<FunctionRef> reached;
        const bool is_whole =
            !frameless().is_too_large && grow(reached, reached_frameless_, may_be_framed);
        framed_ = is_whole ? taken_among(reached) : Set{.taken = {}, .is_too_large = true};
        framed_->may_lack_some |= frameless().may_lack_some;
    }
    Set set = *framed_;
    const auto counts = [&](const PointerTarget& target) {
        return c_library_counts || caller.is_c_library() ||
               !std::ranges::all_of(target.taken_in, &BinaryIndex::is_c_library);
    };
    if (set.is_too_large || set.may_lack_some || std::ranges::none_of(frameless().taken, counts))
        return set;

    const auto add_pointer_callers = [&](BinaryIndex* code) {
        const BinaryIndex::PointerCallers& callers = code->pointer_callers();
        for (const Function* function : callers.functions)
            set.taken.push_back({{code, function}, {code}});
        set.may_lack_some |= !callers.are_all && !code->is_c_library();
    };
    add_pointer_callers(&caller);
    if (set.may_lack_some) return set;
    for (BinaryIndex* code : process_.files().all())
        if (!set.may_lack_some && code != &caller && !code->is_c_library() && !code->is_loader() &&
            (code == leaf_.code || !code->omits_frame_pointers()))
            add_pointer_callers(code);
    return set;
}

} // namespace perfplug
