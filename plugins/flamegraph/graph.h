// SPDX-License-Identifier: MIT
// All that a flame graph shows, of one recording or of two. It outlives the host's frames.
#pragma once

#include <deque>

#include "common/base/large-tables.h"
#include "common/profile/coverage.h"
#include "common/profile/stack-health.h"

namespace perfplug {

enum class FrameKind {
    thread,
    user,
    kernel,
    jit,
    language,
    bpf,
    unknown,
    runnable, // this and the next three are no code, but say what a thread waited for
    disk,
    asleep,
    waker,
    missing,
    truncated,
    unsampled
};

struct FrameLabel {
    std::string name, module;
    FrameKind kind = FrameKind::thread;
    bool inlined = false;

    bool is_marker() const { return kind >= FrameKind::missing; }
    bool is_wait() const { return kind >= FrameKind::runnable && kind <= FrameKind::waker; }
};

struct ShownLine {
    std::string file;
    uint32_t line = 0;
    std::string text;
};

// Why repair added a frame, or dropped it.
struct Note {
    std::string_view why;
    bool dropped = false;
};

// What repair made of a stack, and whose code was at fault.
struct RepairFinding {
    perfplug_verdict verdict = PERFPLUG_WHOLE;
    int reason = PERFPLUG_NO_REASON;
    std::string module, function; // "" where unknown
};

// A function at the end of a path from the root. Its parent comes before it.
struct Node {
    uint32_t parent = 0, function = 0;
    uint32_t note = 0;

    bool operator==(const Node&) const = default;
};

struct Call {
    uint32_t node = 0, line = 0; // the line is in the parent's function
};

// As STATES in page/states.js.
enum class ThreadState : uint8_t { none, running, runnable, disk, asleep, idle };

// What a thread did in the time that a tally stands for.
struct Activity {
    ThreadState state = ThreadState::none;
    // Unless it ran, these are functions: the program's that blocked, and one such as [lock].
    uint32_t blocker = 0, wait = 0;
};

enum Side : uint32_t { new_side, base_side };

// Several may be alike, if their stacks differed only in their addresses.
struct Tally {
    uint32_t recording = new_side, event = 0, thread = 0;
    uint32_t repaired = 0, recorded = 0; // the leaves of the two stacks
    uint32_t line = 0, finding = 0, activity = 0;
    uint64_t samples = 0, weight = 0;
};

// The part of a tally that was sampled at one time. One without samples goes on with a sample that
// began in an earlier slice of time.
struct Moment {
    uint32_t tally = 0, samples = 0;
    uint64_t time : 63 = 0;       // in nanoseconds since its recording's first sample began
    uint64_t is_span : 1 = false; // it lasts as long as it weighs
    uint64_t weight = 0;
};

struct GraphEvent {
    std::string name, unit;
    uint32_t type = 0; // this and `config`: as in perf_event_attr
    uint64_t config = 0;
    bool has_spans = false;
};

struct Thread {
    std::string comm, group; // the second is the same, or its pool's name
    int32_t tid = 0;
};

struct Recording {
    std::string name;
    StackHealth health{}; // only a picture has it
    Coverage coverage{};
    std::vector<std::string> remedies{}; // only a page has them
};

struct Graph {
    std::string title;
    bool weighs_samples = false;
    bool hides_idle = false;           // a page at first, and a picture for good
    bool folds_runtime = false;        // and so only the recorded stacks have its frames
    std::vector<Recording> recordings; // by Side
    std::vector<GraphEvent> events;
    std::vector<Thread> threads;
    std::vector<FrameLabel> functions{FrameLabel{"all", ""}};
    std::vector<ShownLine> lines{1}; // 0 is no line
    std::vector<Note> notes{1};      // 0 is a frame that repair left alone
    LargeVector<Node> nodes;         // 0 is the root
    LargeVector<Call> calls;         // sorted
    std::vector<RepairFinding> findings;
    std::vector<Activity> activities{1}; // 0 is where the recording doesn't say
    LargeVector<Tally> tallies;
    std::deque<Moment> moments;
    uint64_t duration = 0;            // up to the last nanosecond of the latest moment
    std::vector<std::string> notices; // what a reader must know before trusting the picture

    bool is_diff() const { return recordings.size() > base_side; }
};

// The index of the item that `key` stands for, which is appended if the key is new.
template <class Ids, class Item>
uint32_t intern(Ids& ids, const typename Ids::key_type& key, std::vector<Item>& items,
                const Item& item) {
    const auto [entry, is_new] = ids.try_emplace(key, items.size());
    if (is_new) items.push_back(item);
    return entry->second;
}

using Weights = std::array<uint64_t, 2>; // by Side

// Of each node with all below it: the first event, as repaired, and without idle time that is
// hidden.
std::vector<Weights> node_weights(const Graph& graph);

std::string as_html(const Graph& graph, const Host& host);
std::string as_svg(const Graph& graph); // of the first event, as repaired

// A diff matches stacks from their roots, where two ways of recording one program disagree: an
// unwinder reaches _start, and frame pointers end somewhere in libc.
// The first makes roots of the functions that the recordings reach through different start-up code.
// Both return what to tell the user, if anything.
std::optional<std::string> drop_differing_roots(Graph& graph);
std::optional<std::string> describe_unmatched_roots(const Graph& graph);

} // namespace perfplug
