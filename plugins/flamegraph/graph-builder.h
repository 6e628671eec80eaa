// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "plugins/flamegraph/graph.h"
#include "plugins/flamegraph/sample-log.h"

namespace perfplug {

// Merges the stacks of one recording, or of a diff's two, into a tree of functions.
class GraphBuilder {
public:
    GraphBuilder(const Host& host, Graph& graph, bool is_diff)
        : host_(host), graph_(graph), is_diff_(is_diff) {}

    // The new recording first, and then the base.
    void add(std::string name, const perfplug_profile& profile, const SampleLog& log);

private:
    // A function of a frame, and the line that it was at.
    struct Step {
        uint32_t function, note;
        uint32_t label; // stands for those two
        uint32_t line;

        auto operator<=>(const Step&) const = default;
    };
    using Steps = std::vector<Step>; // the outermost function first

    // Where a walk from the root has got to.
    struct Position {
        uint32_t node = 0, line = 0;
    };

    // A stack on its way from the root to its leaf.
    struct Descent {
        size_t first; // in `paths_`
        uint32_t left, tally;
        uint32_t next; // its next steps, or `none` at the leaf
    };

    static constexpr uint32_t none = UINT32_MAX;

    const perfplug_event* find_in_base(uint32_t index,
                                       std::span<const perfplug_event* const> sampled) const;
    void add_event(const perfplug_profile& profile, const perfplug_event* event, uint32_t index,
                   TallyIds& tally_ids);
    void add_repaired_path(const perfplug_stack& stack);
    void add_recorded_path(const perfplug_stack& stack);
    // In a stack as recorded a frame need not have called the next, so it keeps no calls.
    template <class Arrive>
    void walk(std::span<Descent> all, bool keeps_calls, Arrive arrive);
    Position descend(Position at, const Steps& steps, bool keeps_calls);

    uint32_t steps_id(FrameId frame) {
        uint32_t& id = steps_by_frame_[frame];
        if (id == none) id = look_up_steps(frame);
        return id;
    }
    uint32_t look_up_steps(FrameId id);
    uint32_t as_dropped(uint32_t steps, int reason);
    Step step(const FrameLabel& function, uint32_t note, uint32_t line);
    uint32_t thread_id(const perfplug_thread& thread);
    uint32_t function_id(const FrameLabel& function);
    uint32_t line_id(const perfplug_symbol& symbol);
    uint32_t note_id(int reason, bool dropped);
    uint32_t finding_id(const perfplug_stack& stack);

    Host host_;
    Graph& graph_;
    bool is_diff_;
    Side side_ = new_side;

    std::vector<uint32_t> thread_steps_;
    std::vector<Steps> steps_;
    std::vector<uint32_t> paths_; // the steps of one stack after another, leaf first
    IdTable<uint32_t> threads_{none}, steps_by_frame_{none};
    std::map<Steps, uint32_t> steps_ids_;
    HashMap<std::pair<uint32_t, int>, uint32_t> dropped_steps_;
    HashMap<std::pair<int, bool>, uint32_t> note_ids_;
    HashMap<std::tuple<int, int, FrameId>, uint32_t> findings_by_culprit_;
    HashMap<std::tuple<int, int, std::string, std::string>, uint32_t> finding_ids_;
    HashMap<std::tuple<std::string, std::string, Kind, bool>, uint32_t> function_ids_;
    HashMap<std::tuple<std::string, uint32_t, std::string>, uint32_t> line_ids_;
    HashMap<std::pair<uint32_t, uint32_t>, uint32_t> labels_;
    HashMap<uint64_t, uint32_t> node_ids_; // by parent and label
};

} // namespace perfplug
