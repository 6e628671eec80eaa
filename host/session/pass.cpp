// SPDX-License-Identifier: MIT
#include "host/session/pass.h"

#include "common/base/text.h"

namespace perfplug {
namespace {

void keep(perfplug_tally& tally, uint64_t weight) {
    ++tally.samples;
    tally.weight += weight;
}

} // namespace

Pass::Pass(Workspace& workspace, Frames& frames, const PluginList& loaded, Output& output,
           const Header& header, const perfplug_source& source)
    : workspace_(workspace),
      frames_(frames),
      loaded_(loaded),
      output_(output),
      header_(header),
      finder_(frames, workspace, header, processes_.kernel(), source),
      weight_name_(workspace.options.has("weight") ? trim(workspace.options.last("weight"))
                                                   : "period"),
      weighs_by_period_(weight_name_ == "period") {
    workspace.modules.start_recording();
    workspace.live_names.start_recording();
}

bool Pass::offer_weight(const char* name, const char* unit) {
    offered_weights_ += (offered_weights_.empty() ? "" : ", ") + std::string(name);
    if (weight_name_ != name || weight_unit_) return false;
    weight_unit_ = unit ? unit : "";
    return true;
}

void Pass::begin() {
    for (const std::string_view name : loaded_.missing_defaults())
        workspace_.messages.say(
            PERFPLUG_WARNING,
            fmt::format("the default plugin {0} is not in {1}, so its work is left "
                        "undone; install perfplug again, or give --no-plugin {0}",
                        name, plugin_folders().back()));
    offer_weight("period", "");
    offer_weight("samples", "count");
    for (const auto& plugin : loaded_) {
        if (plugin->run(&perfplug_plugin::begin, &views_.recording()) == PERFPLUG_SKIP) continue;
        plugins_.push_back(plugin.get());
        if (plugin->entry().sample) sample_plugins_.push_back(plugin.get());
        if (plugin->entry().record) record_plugins_.push_back(plugin.get());
    }
    if (!weight_unit_)
        fail_usage("--weight {}: this recording can be weighed by {}", weight_name_,
                   offered_weights_);
    sharing_ = stacks_.begin(stack_filter_.any());
    if (may_forget_stacks()) set_forgetting_point();
    only_counts_ = sample_plugins_.empty() && record_plugins_.empty() && !sample_filter_.any() &&
                   !stack_filter_.any() && !may_forget_stacks();
}

// The default plugins have no result of their own, so they can be opened afresh. Filters and
// weights keep what they know by id.
bool Pass::may_forget_stacks() const {
    const Plugin* command = loaded_.command();
    return command && (command->entry().traits & PERFPLUG_STREAMS) && !sample_filter_.any() &&
           !stack_filter_.any() && weighs_by_period_ &&
           std::ranges::all_of(plugins_, [&](const Plugin* plugin) {
               return plugin == command || is_default_plugin(plugin->name());
           });
}

// The plugins' own tables take about twice as much again.
void Pass::set_forgetting_point() {
    constexpr uint64_t most_growth = 24 << 20;
    forgets_at_ = workspace_.memory.used() + std::min(most_growth, workspace_.memory.limit() / 4);
}

void Pass::forget_stacks() {
    counts_.add(stacks_.tallies());
    stacks_.forget_all();
    frames_.forget_frames();
    finder_.forget_frames();
    symbolizer_.forget_places();
    for (Plugin* plugin : plugins_) {
        if (plugin == loaded_.command()) {
            plugin->run(&perfplug_plugin::forget);
            continue;
        }
        plugin->reopen();
        plugin->run(&perfplug_plugin::begin, &views_.recording());
    }
    set_forgetting_point();
}

bool Pass::passes_plugins(perfplug_sample& view) {
    for (Plugin* plugin : sample_plugins_)
        if (plugin->run(&perfplug_plugin::sample, &view) == PERFPLUG_SKIP) return false;
    return true;
}

void Pass::read_kernel_symbols_ahead(const Sample& first) {
    const bool has_kernel_map = processes_.kernel().space().id() != SpaceIds::empty;
    if (has_kernel_map && !first.event->attr.exclude_kernel && !finder_.is_given_names())
        symbolizer_.kernel_symbols().read_ahead(workspace_.workers);
}

inline Pass::Taken Pass::find_stack(const Sample& sample, const Task& task, FedAs fed,
                                    bool may_wait) {
    if (counts_.seen++ == 0 && !may_forget_stacks()) read_kernel_symbols_ahead(sample);
    finder_.enter(*task.space, fed.maps_are_current);
    const perfplug_sample& view = views_.set_sample(sample, task, weighs_by_period_);
    if (sample_filter_.any()) {
        const FrameId ip = finder_.find(sample.ip, view.context, PERFPLUG_INTERRUPTED);
        if (!sample_filter_.accept(sample, *task.thread, frames_[ip], symbolizer_))
            return {&sample, &task};
    }
    return {&sample, &task,
            stacks_.find(sample, view, fed.reads_stack ? Sharing::by_frames : sharing_, may_wait)};
}

// To the filter of stacks and the `sample` hooks.
const perfplug_stack* Pass::show(const Taken& taken, bool maps_are_current) {
    perfplug_tally* tally = taken.found.tally;
    if (tally) stacks_.repairs().finish_up_to(tally->stack->id);
    finder_.enter(*taken.task->space, maps_are_current);
    perfplug_sample& view = views_.set_sample(*taken.sample, *taken.task, weighs_by_period_);
    if (!tally) return nullptr;
    shown_ = taken;
    view.stack = tally->stack;
    view.tally = tally;
    if (stack_filter_.accept(*tally->stack) && passes_plugins(view)) {
        keep(*tally, view.weight);
    } else {
        view.stack = nullptr;
        has_dropped_ = true;
    }
    output_.check();
    return view.stack;
}

void Pass::show(const Record& record) {
    for (Plugin* plugin : record_plugins_) {
        const perfplug_record view = views_.record(record);
        plugin->run(&perfplug_plugin::record, &view);
    }
}

void Pass::show_waiting() {
    for (const auto& [record, taken] : waiting_) {
        show(taken, true);
        show(*record);
    }
    waiting_.clear();
}

const perfplug_stack* Pass::take_sample(const Sample& sample, FedAs fed) {
    return show(find_stack(sample, processes_.task_of(sample), fed, false), fed.maps_are_current);
}

void Pass::take_read_sample(const Sample& sample) {
    const Taken taken = find_stack(sample, processes_.task_of(sample), {}, only_counts_);
    if (only_counts_)
        keep(*taken.found.tally, weight_of(sample, weighs_by_period_));
    else
        show(taken, true);
}

void Pass::take_record(const Record& record, bool takes_samples) {
    if (record.type != PERF_RECORD_SAMPLE) {
        // A waiting chain has a copy of its own space, but not of the kernel's.
        if (Processes::changes_kernel(record)) stacks_.repairs().finish_all_but(0);
        views_.add_new_events();
        processes().apply(record, header_.order);
    }
    // A group's members follow its leader's sample, whose stack the plugins see with the record.
    const bool has_sample = !record.samples.empty();
    if (has_sample && takes_samples)
        take_read_sample(record.samples[0]);
    else if (has_sample && !record_plugins_.empty())
        views_.set_sample(record.samples[0], processes_.threads().find(record.pid, record.tid),
                          weighs_by_period_);
    show(record);
    if (has_sample && takes_samples)
        for (const Sample& member : record.samples.subspan(1)) take_read_sample(member);
}

void Pass::take_some(std::span<const Record> records) {
    std::array<Stacks::Upcoming, Stacks::longest_run> upcoming;
    std::array<const Task*, Stacks::longest_run> tasks;
    size_t count = 0;
    for (const Record& record : records) {
        if (record.samples.size() != 1) break;
        // A sample that adds a task or ends an exec changes what the later ones find.
        const Task* task = processes_.threads().peek(record.pid, record.tid);
        if (!task || task->space->is_in_exec()) break;
        tasks[count] = task;
        upcoming[count++] = {record.samples.data(), task->space->id(), nullptr};
    }
    stacks_.find_known({upcoming.data(), count}, sharing_, !sample_plugins_.empty());
    for (size_t i = 0; i < records.size(); ++i) {
        if (only_counts_ && i < count && upcoming[i].first_tally) {
            ++counts_.seen;
            keep(stacks_.tally(*upcoming[i].first_tally, tasks[i]->thread),
                 weight_of(*upcoming[i].sample, weighs_by_period_));
        } else if (!only_counts_ && i < count && upcoming[i].sample->registers.empty()) {
            waiting_.emplace_back(&records[i],
                                  find_stack(*upcoming[i].sample, *tasks[i], {}, true));
            if (stacks_.repairs().empty()) show_waiting();
        } else {
            show_waiting();
            take_record(records[i], true);
        }
    }
}

void Pass::take_run(std::span<const Record> records) {
    // Enough for the workers to go on while one of them is held up.
    constexpr size_t most_waiting_chains = 16384;
    if (workspace_.memory.used() > forgets_at_) forget_stacks();
    for (size_t first = 0; first < records.size(); first += Stacks::longest_run)
        take_some(records.subspan(first, std::min(Stacks::longest_run, records.size() - first)));
    show_waiting();
    stacks_.repairs().finish_all_but(most_waiting_chains);
}

void Pass::finish(const Losses& losses) {
    stacks_.repairs().finish_all_but(0);
    workspace_.messages.clear_progress();
    finder_.leave();
    views_.add_new_events();
    stacks_.forget_keys();
    if (has_dropped_) stacks_.forget_empty_tallies();
    const auto tallies = stacks_.tallies();
    counts_.add(tallies);
    const std::string unit = weight_unit_.value_or("");
    const perfplug_profile profile{sizeof profile,       tallies.data(), tallies.size(),
                                   weight_name_.c_str(), unit.c_str(),   losses.recorded,
                                   losses.dropped,       losses.damaged, losses.is_cut_off};
    for (Plugin* plugin : plugins_) plugin->run(&perfplug_plugin::finish, &profile);
    output_.flush();
    workspace_.binaries.trace_what_was_given_up();
    workspace_.binaries.warn_of_changes();
    counts_.unreadable_records = processes_.unreadable_records();
    counts_.say(workspace_.messages, header_.path, loaded_.command());
}

} // namespace perfplug
