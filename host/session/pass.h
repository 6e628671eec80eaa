// SPDX-License-Identifier: MIT
// One pass over a recording. Each sample goes from its process to its stack, and on to the plugins.
#pragma once

#include "host/loader/plugin-list.h"
#include "host/output/output.h"
#include "host/session/abi-views.h"
#include "host/session/sample-counts.h"
#include "host/stacks/sample-filter.h"
#include "host/stacks/stack-filter.h"
#include "host/stacks/stacks.h"

namespace perfplug {

// What a program that feeds samples says of one.
struct FedAs {
    bool maps_are_current = true; // else look-ups are not remembered
    bool reads_stack = false;     // so that must have the sample's own frames
};

class Pass {
public:
    // Runs no hook yet. `header` must outlive it.
    Pass(Workspace& workspace, Frames& frames, const PluginList& loaded, Output& output,
         const Header& header, const perfplug_source& source);

    void begin();
    void finish(const Losses& losses);

    // Keeps threads and maps up to date, and gives the record to plugins. Its samples are counted
    // only if `takes_samples`.
    void take_record(const Record& record, bool takes_samples);
    // The same with their samples, for one record or for some in a row that are all samples.
    static constexpr size_t longest_run = 1024;
    void take_run(std::span<const Record> records);
    // One that another program feeds. Null if it was dropped.
    const perfplug_stack* take_sample(const Sample& sample, FedAs fed = {});
    uint64_t sample_count() const { return counts_.seen; }
    // For a change, which may end the current address space.
    Processes& processes() {
        finder_.leave();
        return processes_;
    }

    // For the services.
    const Header& header() const { return header_; }
    const std::vector<Plugin*>& plugins() const { return plugins_; }
    FrameFinder& finder() { return finder_; }
    Symbolizer& symbolizer() { return symbolizer_; }
    Stacks& stacks() { return stacks_; }
    std::span<const FrameId> own_frames() {
        return stacks_.own_frames(*shown_.sample, shown_.found);
    }
    bool offer_weight(const char* name, const char* unit);

private:
    // A sample whose stack has been found, unless a filter dropped it.
    struct Taken {
        const Sample* sample = nullptr;
        const Task* task = nullptr;
        Stacks::Found found{};
    };

    Taken find_stack(const Sample& sample, const Task& task, FedAs fed, bool may_wait);
    const perfplug_stack* show(const Taken& taken, bool maps_are_current);
    void show(const Record& record);
    void show_waiting();
    void take_read_sample(const Sample& sample);
    void take_some(std::span<const Record> records);
    void read_kernel_symbols_ahead(const Sample& first);
    bool passes_plugins(perfplug_sample& view);
    bool may_forget_stacks() const;
    void forget_stacks();
    void set_forgetting_point();

    Workspace& workspace_;
    Frames& frames_;
    const PluginList& loaded_;
    Output& output_;
    const Header& header_;
    std::vector<Plugin*> plugins_, sample_plugins_, record_plugins_; // that take part
    Processes processes_{workspace_};
    FrameFinder finder_;
    Symbolizer symbolizer_{workspace_, header_, processes_.kernel(), finder_, plugins_};
    Stacks stacks_{workspace_, frames_, header_, finder_, plugins_};
    SampleFilter sample_filter_{workspace_.options, header_};
    StackFilter stack_filter_{workspace_.options, frames_, symbolizer_};
    AbiViews views_{header_, workspace_.memory};
    SampleCounts counts_;
    Taken shown_;
    // So that their new chains can be repaired together. No record has come between them.
    std::vector<std::pair<const Record*, Taken>> waiting_;
    Sharing sharing_ = Sharing::by_frames;

    std::string weight_name_, offered_weights_;
    std::optional<std::string> weight_unit_; // once someone has offered the chosen weight
    bool weighs_by_period_;
    uint64_t forgets_at_ = UINT64_MAX; // bytes of memory
    bool only_counts_ = false;         // nothing looks at a sample whose stack is known
    bool has_dropped_ = false;         // a sample, once its tally was made
};

} // namespace perfplug
