// SPDX-License-Identifier: MIT
// All that a flame graph shows, of one recording or of two. It outlives the host's frames.
#pragma once

#include "common/profile/coverage.h"
#include "common/profile/stack-health.h"

namespace perfplug {

enum class Kind { thread, user, kernel, jit, bpf, unknown, missing, truncated, unsampled };

struct FrameLabel {
    std::string name, module;
    Kind kind = Kind::thread;
    bool inlined = false;

    bool is_marker() const { return kind >= Kind::missing; }
};

struct SourceLine {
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
struct Finding {
    perfplug_verdict verdict = PERFPLUG_WHOLE;
    int reason = PERFPLUG_NO_REASON;
    std::string module, function; // "" where unknown
};

// A function at the end of a path from the root. Its parent comes before it.
struct Node {
    uint32_t parent = 0, function = 0;
    uint32_t note = 0;
};

struct Call {
    uint32_t node = 0, line = 0; // the line is in the parent's function

    auto operator<=>(const Call&) const = default;
};

enum Side : uint32_t { new_side, base_side };

struct Tally {
    uint32_t recording = new_side, event = 0, thread = 0;
    uint32_t repaired = 0, recorded = 0; // the leaves of the two stacks
    uint32_t line = 0, finding = 0;
    uint64_t samples = 0, weight = 0;
};

// The part of a tally that was sampled at one time.
struct Moment {
    uint32_t tally = 0;
    uint64_t time = 0; // in nanoseconds since its recording's first sample
    uint64_t samples = 0, weight = 0;
};

struct Event {
    std::string name, unit;
    uint32_t type = 0; // this and `config`: as in perf_event_attr
    uint64_t config = 0;
};

struct Thread {
    std::string comm;
    int32_t tid = 0;
};

struct Recording {
    std::string name;
    StackHealth health;
    Coverage coverage;
    std::vector<std::string> remedies{}; // only a page has them
};

struct Graph {
    std::string title;
    bool weighs_samples = false;
    std::vector<Recording> recordings; // by Side
    std::vector<Event> events;
    std::vector<Thread> threads;
    std::vector<FrameLabel> functions{FrameLabel{"all", ""}};
    std::vector<SourceLine> lines{1}; // 0 is no line
    std::vector<Note> notes{1};       // 0 is a frame that repair left alone
    std::vector<Node> nodes{1};       // 0 is the root
    std::vector<Call> calls;          // sorted
    std::vector<Finding> findings;
    std::vector<Tally> tallies;
    std::vector<Moment> moments;
    std::vector<std::string> notices; // what a reader must know before trusting the picture

    bool is_diff() const { return recordings.size() > base_side; }
};

using Weights = std::array<uint64_t, 2>; // by Side

// Of each node with all below it: the first event, as repaired.
std::vector<Weights> node_weights(const Graph& graph);

std::string as_html(const Graph& graph);
std::string as_svg(const Graph& graph); // of the first event, as repaired

} // namespace perfplug
