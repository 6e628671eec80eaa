// SPDX-License-Identifier: MIT
// One recording's way through the plugins.
#pragma once

#include "host/stacks/sample-filter.h"
#include "host/output/output.h"
#include "host/stacks/stack-filter.h"
#include "host/stacks/stacks.h"
#include "host/process/threads.h"

namespace perfplug {

class Pass {
public:
    // Runs no hook yet. `header` must outlive it.
    Pass(Workspace& workspace, Output& output, const Header& header, const perfplug_source& source);

    void begin();
    void finish();

    // Keeps threads and maps up to date, and shows the record to plugins. Its samples are counted
    // only if `takes_samples`.
    void take_record(const Record& record, bool takes_samples);
    // Null if it was dropped. Unless `maps_are_current`, look-ups are not remembered.
    const perfplug_stack* take_sample(const Sample& sample, bool maps_are_current = true);
    void take_map(const MapRecord& map, bool is_kernel);
    uint64_t sample_count() const { return seen_; }

    // For the services.
    const Header& header() const { return header_; }
    const std::vector<Plugin*>& plugins() const { return plugins_; }
    Threads& threads() { return threads_; }
    FrameFinder& finder() { return finder_; }
    Symbolizer& symbolizer() { return symbolizer_; }
    Stacks& stacks() { return stacks_; }
    std::span<const perfplug_mapping* const> mappings();
    bool offer_weight(const char* name, const char* unit);

private:
    void show_new_events();
    void show(const Sample& sample, const Task& task);
    void apply(const Record& record);
    void read_kernel_symbols_ahead(const Sample& first);
    bool passes_plugins();
    bool may_forget_stacks() const;
    void forget_stacks();
    void set_forgetting_point();
    void sum_up();

    Workspace& workspace_;
    Output& output_;
    const Header& header_;
    std::vector<Plugin*> plugins_, sample_plugins_, record_plugins_;
    Threads threads_;
    KernelMaps kernel_;
    FrameFinder finder_;
    Symbolizer symbolizer_;
    Stacks stacks_;
    SampleFilter sample_filter_;
    StackFilter stack_filter_{workspace_, symbolizer_};

    Arena arena_{workspace_.memory};
    perfplug_recording shown_{};
    perfplug_sample shown_sample_{};
    std::vector<const perfplug_event*> events_;
    uint32_t mapped_space_ = SpaceIds::empty;
    std::vector<perfplug_mapping> mappings_;
    std::vector<const perfplug_mapping*> mapping_pointers_;

    std::string weight_name_, offered_weights_;
    std::optional<std::string> weight_unit_; // once someone has offered the chosen weight
    bool weighs_by_period_;
    uint64_t seen_ = 0, unreadable_records_ = 0;
    struct {
        uint64_t kept = 0, marked = 0, unchecked = 0;
    } counts_;
    uint64_t forgets_at_ = UINT64_MAX; // bytes of memory
    bool has_dropped_ = false;         // a sample, once its tally was made
};

} // namespace perfplug
