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
    // Null if it was dropped. If its chain may wait, its stack may not be repaired yet.
    const perfplug_stack* take_sample(const Sample& sample, FedAs fed, bool may_wait = false);
    // For samples that another program is about to feed, one at a time.
    void prefetch(std::span<const Record> records);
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
    std::span<const FrameId> own_frames();
    bool offer_weight(const char* name, const char* unit);

private:
    using Query = Stacks::Query;
    // A sample that is shown later, while workers search for its chain or an earlier one.
    struct Waiting {
        const Record* record; // only for `record` hooks
        perfplug_sample view;
        Stacks::Found found;
        std::shared_ptr<const AddressSpace> space;
    };

    // The wake-up that was read last, until the sleep that it ended comes.
    struct Wakeup {
        const perfplug_tally* waker = nullptr;
        uint64_t sleeper = 0, time = 0;
    };

    void choose_spans();
    void take_wakeup(const Sample& sample, FedAs fed);
    const perfplug_stack* take_part(const Sample& sample, const perfplug_tally* waker, FedAs fed,
                                    bool may_wait);
    bool admits(Query& query, bool maps_are_current);
    size_t take_some(std::span<const Record> records);
    const perfplug_stack* show(Query& query, bool maps_are_current);
    const perfplug_stack* show(perfplug_sample& view, const Stacks::Found& found);
    void show(const Record& record);
    void show_or_keep(const Record& record, Query& query);
    void show_waiting();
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
    Spans spans_{header_};
    AbiViews views_{header_, spans_, workspace_.memory};
    SampleCounts counts_;
    std::array<Query, Stacks::longest_run> run_{};
    Query* shown_query_ = nullptr; // unless it has waited
    const Stacks::Found* shown_ = nullptr;
    std::vector<Waiting> waiting_;
    Arena waiting_frames_{workspace_.memory};
    Sharing sharing_ = Sharing::by_frames;
    const Event* hidden_event_ = nullptr; // of the wake-ups
    Wakeup wakeup_;
    bool finds_wakers_ = false, trims_spans_ = false;

    std::string weight_name_, offered_weights_;
    std::optional<std::string> weight_unit_; // once someone has offered the chosen weight
    bool weighs_by_period_;
    uint64_t forgets_at_ = UINT64_MAX;   // bytes of memory
    bool only_counts_ = false;           // nothing looks at a sample whose stack is known
    bool takes_runs_ = false;            // of samples, whose stacks are found before any is shown
    bool outwaits_records_ = false;      // a waiting sample needs nothing of the reader's
    bool awaits_kernel_symbols_ = false; // so the first samples wait as long as they may
    bool has_dropped_ = false;           // a sample, once its tally was made
};

} // namespace perfplug
