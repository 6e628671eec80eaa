// SPDX-License-Identifier: MIT
#include "common/repair/pointer-targets.h"

namespace perfplug {
namespace {

// Past these, one answer is too unlikely to be worth the search. They hold for each file, so that
// the number of files changes no answer.
constexpr size_t most_reached = 50, most_examined = 150;

} // namespace

// Adds to `reached` whatever jumps into it, or makes an admitted call to one of `callees`; these
// are `reached` itself if there are none. False if that is too much.
bool PointerTargets::grow(std::vector<FunctionRef>& reached, std::span<const FunctionRef> callees,
                          bool (*admits_call)(FrameState)) const {
    HashSet<const Function*> known;
    for (const FunctionRef each : reached) known.insert(each.function);
    struct Effort {
        size_t examined = 0, reached = 0;
    };
    HashMap<const BinaryIndex*, Effort> efforts;
    const auto add_callers = [&](FunctionRef callee, bool by_call, bool by_jump) {
        const std::optional<std::vector<FunctionRef>> callers = process_.likely_callers(callee);
        if (!callers) return false;
        for (const FunctionRef caller : *callers) {
            if (known.contains(caller.function)) continue;
            Effort& effort = efforts[caller.code];
            if (++effort.examined > most_examined || effort.reached == most_reached) {
                caller.code->give_up(GivenUp::backward_search, leaf_.function->start);
                return false;
            }
            const auto leads_there = [&](const Exit& exit) {
                return (exit.return_address ? by_call && admits_call(exit.state) : by_jump) &&
                       process_.leads_to(*caller.code, exit, callee);
            };
            if (std::ranges::none_of(caller.code->exits(*caller.function), leads_there)) continue;
            known.insert(caller.function);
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

bool PointerTargets::has_no_caller(FunctionRef callee) const {
    const auto calls_it = [&](FunctionRef caller) {
        return caller != callee &&
               std::ranges::any_of(caller.code->exits(*caller.function), [&](const Exit& exit) {
                   return process_.leads_to(*caller.code, exit, callee);
               });
    };
    const std::optional<std::vector<FunctionRef>> callers = process_.likely_callers(callee);
    return !callers || std::ranges::none_of(*callers, calls_it);
}

// A function that nothing calls or points to may be dead code. But it may as well be found through
// a table in a form that we don't know. A library's exports are there for others to name.
bool PointerTargets::may_have_unseen_pointer(FunctionRef callee) const {
    const BinaryIndex& code = *callee.code;
    const Function& function = *callee.function;
    if (function.is_stub() || code.is_c_library() || code.is_cold_part(function)) return false;
    if (process_.is_exported(callee)) {
        if (process_.looks_up_names()) return true;
        if (!code.has_entry_point()) return false;
    }
    return !code.is_root(function) && has_no_caller(callee);
}

PointerTargets::Set PointerTargets::taken_among(const std::vector<FunctionRef>& callees) const {
    Set set;
    for (const FunctionRef callee : callees) {
        set.is_exported = set.is_exported || process_.is_exported(callee);
        if (LinkMap::Files taken_in = process_.files_taking_address(callee); !taken_in.empty()) {
            set.taken.push_back({callee, std::move(taken_in)});
        } else if (!set.may_lack_some && may_have_unseen_pointer(callee)) {
            callee.code->give_up(GivenUp::unseen_pointer, callee.function->start);
            set.may_lack_some = true;
        }
    }
    if (set.is_exported && !process_.files().is_complete()) {
        leaf_.code->give_up(GivenUp::absent_binary, leaf_.function->start);
        set.may_lack_some = true;
    }
    return set;
}

const PointerTargets::Reached& PointerTargets::reached_frameless() const {
    return frameless_.get([&] {
        Reached reached{{leaf_}, {}};
        const bool is_whole = grow(reached.functions, {}, may_be_frameless);
        reached.taken = taken_among(reached.functions);
        reached.taken.is_too_large = !is_whole;
        return reached;
    });
}

const PointerTargets::Set& PointerTargets::framed_by_name() const {
    return framed_by_name_.get([&] {
        std::vector<FunctionRef> reached;
        const bool is_whole = !frameless().is_too_large &&
                              grow(reached, reached_frameless().functions, may_be_framed);
        Set set = is_whole ? taken_among(reached) : Set{.taken = {}, .is_too_large = true};
        set.may_lack_some |= frameless().may_lack_some;
        return set;
    });
}

PointerTargets::Set PointerTargets::find_framed(const BinaryIndex& caller,
                                                bool c_library_counts) const {
    if (caller.is_unsearchable()) {
        caller.give_up(GivenUp::large_binary, leaf_.function->start);
        return {.taken = {}, .is_too_large = true};
    }
    Set set = framed_by_name();
    const auto counts = [&](const Taken& taken) {
        return c_library_counts || caller.is_c_library() ||
               !std::ranges::all_of(taken.in, &BinaryIndex::is_c_library);
    };
    if (set.is_too_large || set.may_lack_some || std::ranges::none_of(frameless().taken, counts))
        return set;

    const auto add_pointer_callers = [&](const BinaryIndex& code) {
        const BinaryIndex::PointerCallers& callers = code.pointer_callers();
        for (const Function* function : callers.functions)
            set.taken.push_back({{&code, function}, {&code}});
        set.may_lack_some |= !callers.are_all && !code.is_c_library();
    };
    add_pointer_callers(caller);
    if (set.may_lack_some) return set;
    process_.files().for_each([&](const BinaryIndex& code) {
        if (&code != &caller && !code.is_c_library() && !code.is_loader() &&
            (&code == leaf_.code || !code.omits_frame_pointers()))
            add_pointer_callers(code);
        return !set.may_lack_some;
    });
    return set;
}

const PointerTargets::Set& PointerTargets::framed(const BinaryIndex& caller,
                                                  bool c_library_counts) const {
    return framed_.get({&caller, c_library_counts},
                       [&] { return find_framed(caller, c_library_counts); });
}

} // namespace perfplug
