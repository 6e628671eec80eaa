// SPDX-License-Identifier: MIT
// A profile's self and total cost, by function or by any other keys.
#pragma once

#include <set>

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "common/plugin/host.h"
#include "common/profile/wait-view.h"

namespace perfplug {

enum class Key { function, binary, file, line, comm, thread, process, state };

struct Grouping {
    std::vector<Key> keys;
    bool splits_inlined = false; // else inlined native code belongs to the function that holds it
    bool merges_copies = false;  // that have one stable_name()
    bool follows_waits =
        false; // into the kernel and on; else the function that blocked is the leaf

    bool has(Key key) const { return std::ranges::find(keys, key) != keys.end(); }
};

// Only what the keys ask for is filled in.
struct Subject {
    std::string function, binary, file, comm;
    uint32_t line = 0;
    int32_t pid = 0, tid = 0;
    perfplug_state state = PERFPLUG_NO_STATE; // or the kind of wait

    auto operator<=>(const Subject&) const = default;

    template <class Hash>
    friend Hash AbslHashValue(Hash hash, const Subject& s) {
        return Hash::combine(std::move(hash), s.function, s.binary, s.file, s.comm, s.line, s.pid,
                             s.tid, s.state);
    }
};

// Numbers the subjects of one recording's frames: what they are charged to.
class Subjects {
public:
    using Id = uint32_t;

    Subjects(Host host, Grouping grouping, LanguageView view)
        : host_(host), grouping_(std::move(grouping)), view_(host, std::move(view)) {}

    // Those that have a subject. Valid until the next call.
    std::span<const FrameId> frames_of(const perfplug_tally& tally) {
        return grouping_.follows_waits ? view_.frames_of(tally) : view_.blamed_frames_of(tally);
    }

    // Innermost first, and never none. Valid until the next call.
    std::span<const Id> at(FrameId frame) {
        Range& range = by_frame_[frame];
        if (range.count == 0) range = look_up(frame);
        return {ids_.data() + range.start, range.count};
    }

    // Its runtime may inline such a function at one moment and not at the next, so its self cost
    // never goes to a caller.
    bool is_in_language(FrameId id) const {
        const perfplug_module* module = host_.frame(id).module;
        return module && module->kind == PERFPLUG_MODULE_LANGUAGE;
    }

    const Grouping& grouping() const { return grouping_; }
    const LanguageView& view() const { return view_.language(); }
    WaitView& waits() { return view_; }
    // Of the frames so far.
    const std::set<const perfplug_module*>& modules() const { return modules_; }
    size_t size() const { return subjects_.size(); }
    const Subject& operator[](Id id) const { return subjects_[id]; }
    // Whether it was never seen as a function of its own.
    bool is_inlined(Id id) const { return !was_outermost_[id]; }

private:
    struct Range {
        uint32_t start = 0, count = 0;
    };

    Range look_up(FrameId id);
    Id id_of(const perfplug_frame& frame, const perfplug_symbol& function,
             const perfplug_symbol& source);

    Host host_;
    Grouping grouping_;
    WaitView view_;
    std::set<const perfplug_module*> modules_;
    IdTable<Range> by_frame_, by_place_;
    std::vector<Id> ids_;
    std::vector<Subject> subjects_;
    std::vector<bool> was_outermost_;
    HashMap<Subject, Id> by_value_;
    // Many frames share a name, which may take kilobytes.
    HashMap<std::tuple<const void*, const void*, const void*, uint32_t>, Id> by_address_;
};

struct SubjectShare {
    Subject subject;
    Cost cost;
    bool is_inlined = false;
};

enum class Measure { self, total };

inline const Amount& measured(const Cost& cost, Measure measure) {
    return measure == Measure::self ? cost.self : cost.total;
}

// Largest first.
std::vector<SubjectShare> break_down(Tallies tallies, Subjects& subjects, Measure measure);

} // namespace perfplug
