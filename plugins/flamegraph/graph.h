// SPDX-License-Identifier: MIT
// All that a flame graph shows, of one recording or of two. It outlives the host's frames.
#pragma once

#include "common/plugin/stack-health.h"

namespace perfplug {

enum class Kind { thread, user, kernel, jit, bpf, unknown, missing, truncated };

struct Function {
    std::string name, module;
    Kind kind = Kind::thread;
    bool inlined = false;

    bool is_marker() const { return kind == Kind::missing || kind == Kind::truncated; }
};

struct SourceLine {
    std::string file;
    uint32_t line = 0;
    std::string text;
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
    uint32_t line = 0;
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
};

struct Graph {
    std::string title;
    bool weighs_samples = false;
    std::vector<Recording> recordings; // by Side
    std::vector<Event> events;
    std::vector<Thread> threads;
    std::vector<Function> functions{Function{"all", ""}};
    std::vector<SourceLine> lines{1};  // 0 is no line
    std::vector<std::string> notes{1}; // why repair added a frame; 0 is a recorded frame
    std::vector<Node> nodes{1};        // 0 is the root
    std::vector<Call> calls;
    std::vector<Tally> tallies;

    bool is_diff() const { return recordings.size() > base_side; }
};

std::string as_html(const Graph& graph);
std::string as_svg(const Graph& graph); // of the first event, as repaired

} // namespace perfplug
