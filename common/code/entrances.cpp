// SPDX-License-Identifier: MIT
#include "common/code/entrances.h"

#include <set>

namespace perfplug {
namespace {

// Past these, one answer is too unlikely to be worth the search.
constexpr size_t most_reached = 50, most_examined = 150;

} // namespace

// Adds to `reached` whatever jumps into it, or makes an admitted call to one of `callees`; these
// are `reached` itself if there are none. False if that is too much.
bool Entrances::grow(std::vector<Routine>& reached, std::span<const Routine> callees,
                     bool (*admits_call)(FrameState)) {
    std::set<Routine> known(reached.begin(), reached.end());
    size_t examined = 0;
    const auto add_callers = [&](Routine callee, bool by_call, bool by_jump) {
        if (callee.code->is_unsearchable()) return false;
        for (const Routine caller : process_.likely_callers(callee)) {
            if (known.contains(caller)) continue;
            if (++examined > most_examined || reached.size() > most_reached) return false;
            const auto leads_there = [&](const Exit& exit) {
                if (!(exit.return_address ? by_call && admits_call(exit.state) : by_jump))
                    return false;
                return std::ranges::count(process_.targets(*caller.code, exit).routines, callee) >
                       0;
            };
            if (std::ranges::none_of(caller.code->exits(*caller.function), leads_there)) continue;
            known.insert(caller);
            // Nearly everything leads to write() by way of abort(), and no sample was taken there.
            if (callees.empty() && !caller.code->returns(*caller.function)) continue;
            reached.push_back(caller);
        }
        return true;
    };
    for (const Routine callee : callees)
        if (!add_callers(callee, true, false)) return false;
    for (size_t i = 0; i < reached.size(); ++i) // NOLINT(modernize-loop-convert): it grows
        if (!add_callers(reached[i], callees.empty(), true)) return false;
    return true;
}

Entrances::Set Entrances::taken_among(const std::vector<Routine>& routines) {
    Set set;
    for (const Routine routine : routines) {
        if (std::vector<Code*> taken_in = process_.files_taking_address(routine); !taken_in.empty())
            set.taken.push_back({routine, std::move(taken_in)});
        set.is_exported = set.is_exported || process_.is_exported(routine);
    }
    return set;
}

const Entrances::Set& Entrances::frameless() {
    if (frameless_) return *frameless_;
    reached_frameless_ = {leaf_};
    const bool is_whole = grow(reached_frameless_, {}, may_be_frameless);
    frameless_ = taken_among(reached_frameless_);
    frameless_->is_too_large = !is_whole;
    return *frameless_;
}

Entrances::Set Entrances::framed(Code& caller) {
    if (caller.is_unsearchable()) return {.taken = {}, .is_too_large = true};
    if (!framed_) {
        std::vector<Routine> reached;
        const bool is_whole =
            !frameless().is_too_large && grow(reached, reached_frameless_, may_be_framed);
        framed_ = is_whole ? taken_among(reached) : Set{.taken = {}, .is_too_large = true};
    }
    Set set = *framed_;
    if (set.is_too_large || frameless().taken.empty()) return set;
    for (Code* code : {&caller, leaf_.code->is_c_library() ? &caller : leaf_.code})
        for (const Function* function : code->some_taken_pointer_callers())
            set.taken.push_back({{code, function}, {code}});
    return set;
}

} // namespace perfplug
