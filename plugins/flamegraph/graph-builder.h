// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "common/profile/wait-view.h"
#include "plugins/flamegraph/path-tree.h"
#include "plugins/flamegraph/sample-log.h"
#include "plugins/flamegraph/thread-groups.h"

namespace perfplug {

// Merges the stacks of one recording, or of a diff's two, into a tree of functions.
class GraphBuilder {
public:
    GraphBuilder(const Host& host, Graph& graph, bool is_diff)
        : host_(host), graph_(graph), is_diff_(is_diff) {}

    // The new recording first, and then the base.
    void add(const perfplug_profile& profile, SampleLog log);
    // After the last. These two ask the host nothing, and may run at the same time.
    void add_nodes() { tree_.merge_lines_into(graph_); }
    void add_moments();

private:
    static constexpr uint32_t none = UINT32_MAX;

    const perfplug_event* find_in_base(uint32_t index,
                                       std::span<const perfplug_event* const> sampled) const;
    void add_event(const perfplug_profile& profile, const perfplug_event* event, uint32_t index,
                   SampleLog& log);
    uint32_t add_repaired_path(std::span<const FrameId> frames, uint32_t thread);
    uint32_t add_recorded_path(const perfplug_stack& stack, std::span<const FrameId> waits,
                               uint32_t thread);
    std::span<const FrameId> recorded_frames(const perfplug_stack& stack,
                                             std::span<const FrameId> waits);
    uint32_t blocker_id(perfplug_tally tally);
    uint32_t activity_id(const perfplug_tally& tally, std::span<const FrameId> waits);

    uint32_t levels_id(FrameId frame) {
        uint32_t& id = levels_by_frame_[frame];
        if (id == none) id = look_up_levels(frame);
        return id;
    }
    uint32_t look_up_levels(FrameId id);
    uint32_t as_dropped(uint32_t levels, int reason);
    uint32_t thread_id(const perfplug_thread& thread);
    uint32_t function_id(const FrameLabel& function);
    uint32_t line_id(const perfplug_symbol& symbol);
    uint32_t note_id(int reason, bool dropped);
    uint32_t finding_id(const perfplug_stack& stack);

    Host host_;
    Graph& graph_;
    bool is_diff_;
    Side side_ = new_side;

    WaitView view_{host_};
    std::optional<WaitReader> wait_reader_;
    ThreadGroups groups_;
    PathTree tree_;
    std::vector<SampleLog> logs_;
    std::vector<uint32_t> thread_levels_, path_;
    IdTable<uint32_t> threads_{none}, levels_by_frame_{none};
    HashMap<std::pair<uint32_t, int>, uint32_t> dropped_levels_;
    HashMap<std::pair<int, bool>, uint32_t> note_ids_;
    HashMap<std::tuple<ThreadState, uint32_t, uint32_t>, uint32_t> activity_ids_;
    HashMap<std::tuple<int, int, FrameId>, uint32_t> findings_by_culprit_;
    HashMap<std::tuple<int, int, std::string, std::string>, uint32_t> finding_ids_;
    HashMap<std::tuple<std::string, std::string, FrameKind, bool>, uint32_t> function_ids_;
    HashMap<std::tuple<std::string, uint32_t, std::string>, uint32_t> line_ids_;
};

} // namespace perfplug
