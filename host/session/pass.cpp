// SPDX-License-Identifier: MIT
#include "host/session/pass.h"

#include "common/base/text.h"
#include "common/perf-data/wall-time.h"

namespace perfplug {
namespace {

constexpr size_t most_waiting_samples = 32768;

void keep(perfplug_tally& tally, uint64_t weight) {
    ++tally.samples;
    tally.weight += weight;
}

// Which stays in the reader's buffers.
bool has_payload(const Event& event) {
    return event.attr.sample_type &
           (PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER);
}

void prefetch_stack_copy(const Sample& sample) {
    constexpr size_t top_of_stack = 12 * cache_line;
    prefetch_lines(sample.chain.data(), sample.chain.size_bytes());
    prefetch_lines(sample.registers.data(), sample.registers.size_bytes());
    prefetch_lines(sample.user_stack.data(), std::min(sample.user_stack.size(), top_of_stack));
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

// Wake-ups are no part of a profile, unless -e names them.
void Pass::choose_spans() {
    const Plugin* command = loaded_.command();
    const uint64_t traits = command ? command->entry().traits : uint64_t{PERFPLUG_COPIES_SAMPLES};
    if (traits & PERFPLUG_COPIES_SAMPLES) return;
    trims_spans_ = spans_.any() && !sample_filter_.times().empty();
    const Event* wakeups = spans_.wakeup_event();
    if (wakeups && !sample_filter_.names_event(*wakeups)) hidden_event_ = wakeups;
    if (!workspace_.options.has("wakers")) return;
    if (!wakeups && !(traits & PERFPLUG_RUNS_PROGRAM))
        fail(
            "--wakers: {} has no wake-ups; record with `perfplug record --wall` or --off-cpu, as "
            "root or with CAP_BPF and CAP_PERFMON, on a kernel with BTF",
            header_.path);
    finds_wakers_ = hidden_event_;
}

void Pass::begin() {
    choose_spans();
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
    // `record` hooks see dropped samples too, and a plugin may count on a sample following its
    // stack.
    takes_runs_ = (record_plugins_.empty() || !(sample_filter_.any() || hidden_event_)) &&
                  !finds_wakers_ && !trims_spans_ &&
                  std::ranges::none_of(plugins_, [](const Plugin* plugin) {
                      const perfplug_plugin& hooks = plugin->entry();
                      return hooks.stack && !hooks.foresee && hooks.sample;
                  });
    // What comes through a pipe may be live, and should be printed soon.
    outwaits_records_ = record_plugins_.empty() && !header_.is_pipe && !may_forget_stacks() &&
                        std::ranges::none_of(header_.events, has_payload);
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
    HashSet<const perfplug_module*> in_use = frames_.modules();
    stacks_.forget_all();
    frames_.forget_frames();
    finder_.forget_frames();
    symbolizer_.forget_places();
    const bool forgets_all = loaded_.command()->entry().forget;
    if (forgets_all) processes_.forget_ids();
    for (Plugin* plugin : plugins_) {
        if (plugin == loaded_.command()) {
            plugin->run(&perfplug_plugin::forget);
            continue;
        }
        plugin->reopen();
        plugin->run(&perfplug_plugin::begin, &views_.recording());
    }
    if (forgets_all) {
        processes_.threads().add_files_in_use(in_use);
        workspace_.close_binaries_but(in_use);
    }
    return_free_memory();
    set_forgetting_point();
}

bool Pass::passes_plugins(perfplug_sample& view) {
    for (Plugin* plugin : sample_plugins_)
        if (plugin->run(&perfplug_plugin::sample, &view) == PERFPLUG_SKIP) return false;
    return true;
}

void Pass::read_kernel_symbols_ahead(const Sample& first) {
    const bool has_kernel_map = processes_.kernel().space().id() != SpaceIds::empty;
    if (!has_kernel_map || first.event->attr.exclude_kernel || finder_.is_given_names() ||
        symbolizer_.has_stored_names())
        return;
    // A worker that turns to a pipe may never come back.
    const bool is_reading =
        symbolizer_.kernel_symbols().read_ahead(workspace_.workers, !header_.is_pipe);
    awaits_kernel_symbols_ = is_reading && outwaits_records_ && !only_counts_;
}

inline bool Pass::admits(Query& query, bool maps_are_current) {
    const Sample& sample = *query.sample;
    if (sample.event == hidden_event_) return false;
    query.state = spans_.state_of(sample);
    if (counts_.seen++ == 0 && !may_forget_stacks()) read_kernel_symbols_ahead(sample);
    finder_.enter(*query.task->space, maps_are_current);
    if (!sample_filter_.any()) return true;
    const bool is_trimmed = trims_spans_ && spans_.duration_of(sample);
    if (!is_trimmed && !sample_filter_.accept_time(sample.time)) {
        counts_.add_untimely(sample.time, sample.time);
        return false;
    }
    const FrameId ip = finder_.find(sample.ip, context_of(sample.misc), PERFPLUG_INTERRUPTED);
    return sample_filter_.accept(sample, *query.task->thread, frames_[ip], symbolizer_);
}

std::span<const FrameId> Pass::own_frames() {
    if (shown_query_) stacks_.build_own_frames(*shown_query_);
    return stacks_.own_frames(*shown_);
}

// To the filter of stacks and the `sample` hooks.
const perfplug_stack* Pass::show(perfplug_sample& view, const Stacks::Found& found) {
    if (!found.tally) return nullptr;
    shown_ = &found;
    view.stack = found.tally->stack;
    view.tally = found.tally;
    if (stack_filter_.accept(*view.stack) && passes_plugins(view)) {
        keep(*found.tally, view.weight);
    } else {
        view.stack = nullptr;
        has_dropped_ = true;
    }
    output_.check();
    return view.stack;
}

const perfplug_stack* Pass::show(Query& query, bool maps_are_current) {
    finder_.enter(*query.task->space, maps_are_current);
    shown_query_ = &query;
    return show(views_.set_sample(*query.sample, *query.task, weighs_by_period_), query.found);
}

void Pass::show(const Record& record) {
    for (Plugin* plugin : record_plugins_) {
        const perfplug_record view = views_.record(record);
        plugin->run(&perfplug_plugin::record, &view);
    }
}

void Pass::show_or_keep(const Record& record, Query& query) {
    if (stacks_.repairs().size() == 0 && !awaits_kernel_symbols_) {
        show(query, true);
        return show(record);
    }
    stacks_.build_own_frames(query);
    std::span<const FrameId>& recorded = query.found.recorded;
    recorded = {waiting_frames_.copy(recorded), recorded.size()};
    waiting_.reserve(most_waiting_samples + longest_run);
    waiting_.push_back({&record, views_.set_sample(*query.sample, *query.task, weighs_by_period_),
                        query.found, query.task->space->snapshot()});
}

void Pass::show_waiting() {
    awaits_kernel_symbols_ = false;
    if (waiting_.empty()) return;
    shown_query_ = nullptr;
    constexpr size_t ahead = 4;
    for (size_t i = 0; i < waiting_.size(); ++i) {
        if (i + 2 * ahead < waiting_.size()) {
            prefetch_lines(waiting_[i + 2 * ahead].found.tally,
                           sizeof(perfplug_tally) + sizeof(perfplug_stack));
            prefetch_line(waiting_[i + ahead].found.tally->stack->recorded);
        }
        const auto& [record, view, found, space] = waiting_[i];
        stacks_.repairs().finish_up_to(found.tally->stack->id);
        finder_.enter(*space, true);
        show(views_.set_sample(view), found);
        if (!outwaits_records_) show(*record);
    }
    finder_.leave();
    waiting_.clear();
    waiting_frames_.clear();
}

// No filter applies: they choose the sleepers. Its tally counts nothing, and so is in no profile.
void Pass::take_wakeup(const Sample& sample, FedAs fed) {
    Query& query = run_[0] = {&sample, &processes_.task_of(sample), &views_.event_of(sample)};
    views_.set_sample(sample, *query.task, weighs_by_period_);
    finder_.enter(*query.task->space, fed.maps_are_current);
    stacks_.find({&query, 1}, sharing_, false);
    wakeup_ = {query.found.tally, sample.addr, sample.time};
    has_dropped_ = true;
}

const perfplug_stack* Pass::take_sample(const Sample& sample, FedAs fed, bool may_wait) {
    if (finds_wakers_ && sample.event == hidden_event_) {
        take_wakeup(sample, fed);
        return nullptr;
    }
    const Wakeup wakeup = std::exchange(wakeup_, {});
    const bool was_woken = wakeup.sleeper == uint64_t(sample.tid) && wakeup.time == sample.time &&
                           is_asleep(sample.state);
    const perfplug_tally* waker = was_woken ? wakeup.waker : nullptr;
    const uint64_t duration = trims_spans_ ? spans_.duration_of(sample) : 0;
    if (duration == 0 || sample.event == hidden_event_)
        return take_part(sample, waker, fed, may_wait);

    const std::vector<Sample> parts = spans_.parts_within(sample, sample_filter_.times());
    const perfplug_stack* stack = nullptr;
    for (const Sample& part : parts) stack = take_part(part, waker, fed, may_wait);
    if (parts.empty()) {
        ++counts_.seen;
        counts_.add_untimely(sample.time - duration, sample.time);
        views_.set_sample(sample, processes_.task_of(sample), weighs_by_period_);
    }
    return stack;
}

const perfplug_stack* Pass::take_part(const Sample& sample, const perfplug_tally* waker, FedAs fed,
                                      bool may_wait) {
    Query& query = run_[0] = {&sample, &processes_.task_of(sample), &views_.event_of(sample)};
    query.waker = waker;
    if (!sample.registers.empty())
        query.view = &views_.set_sample(sample, *query.task, weighs_by_period_);
    if (admits(query, fed.maps_are_current))
        stacks_.find({&query, 1}, fed.reads_stack ? Sharing::by_frames : sharing_, may_wait);
    return show(query, fed.maps_are_current);
}

void Pass::prefetch(std::span<const Record> records) {
    size_t count = 0;
    for (const Record& record : records.first(std::min(records.size(), run_.size())))
        if (const Sample* sample = record.samples.size() == 1 ? record.samples.data() : nullptr)
            if (const Task* task = processes_.known_task_of(*sample))
                run_[count++] = {sample, task, nullptr};
    stacks_.prefetch({run_.data(), count}, sharing_);
}

void Pass::take_record(const Record& record, bool takes_samples) {
    // What waits has a copy of its own space, but not of the kernel's.
    const bool changes_kernel = Processes::changes_kernel(record);
    if (changes_kernel || !record.samples.empty()) show_waiting();
    if (changes_kernel) stacks_.repairs().finish_all_but(0);
    if (record.type != PERF_RECORD_SAMPLE) {
        views_.add_new_events();
        processes().apply(record, header_.order);
    }
    // A group's members follow its leader's sample, whose stack the plugins see with the record.
    const bool has_sample = !record.samples.empty();
    if (has_sample && takes_samples)
        take_sample(record.samples[0], {}, only_counts_);
    else if (has_sample && !record_plugins_.empty())
        views_.set_sample(record.samples[0], processes_.threads().find(record.pid, record.tid),
                          weighs_by_period_);
    show(record);
    if (has_sample && takes_samples)
        for (const Sample& member : record.samples.subspan(1))
            take_sample(member, {}, only_counts_);
}

// Takes them for as long as they are samples that need no `unwind` hook, and says how many.
size_t Pass::take_some(std::span<const Record> records) {
    size_t taken = 0, count = 0;
    for (; taken < std::min(records.size(), run_.size()); ++taken) {
        // Another core wrote them.
        if (taken + run_.size() < records.size())
            prefetch_lines(records[taken + run_.size()].samples.data(), sizeof(Sample));
        const Sample* sample = records[taken].samples.data();
        if (records[taken].samples.size() != 1 || !sample->registers.empty()) break;
        const Task* task = taken ? processes_.known_task_of(*sample) : &processes_.task_of(*sample);
        if (!task) break;
        run_[count] = {sample, task, &views_.event_of(*sample)};
        count += admits(run_[count], true);
    }
    stacks_.find({run_.data(), count}, sharing_, true);
    for (size_t i = 0; i < count; ++i)
        if (only_counts_)
            keep(*run_[i].found.tally, weight_of(*run_[i].sample, weighs_by_period_));
        else
            show_or_keep(records[i], run_[i]);
    return taken;
}

void Pass::take_run(std::span<const Record> records) {
    if (workspace_.memory.used() > forgets_at_ && !wakeup_.waker) forget_stacks();
    while (!records.empty()) {
        const size_t taken = takes_runs_ ? take_some(records) : 0;
        if (constexpr size_t ahead = 2; !taken && records.size() > ahead)
            std::ranges::for_each(records[ahead].samples, prefetch_stack_copy);
        if (!taken) take_record(records[0], true);
        records = records.subspan(std::max<size_t>(taken, 1));
    }
    // Enough for the workers to go on while one of them is held up. Keeping samples takes time too,
    // which a few searches aren't worth.
    constexpr size_t most_chains = 16384, samples_for_chain = 256;
    const bool is_worth_it =
        awaits_kernel_symbols_ || waiting_.size() <= samples_for_chain * stacks_.repairs().size();
    if (!outwaits_records_ || !is_worth_it || waiting_.size() > most_waiting_samples)
        show_waiting();
    stacks_.repairs().finish_all_but(most_chains);
}

void Pass::finish(const Losses& losses) {
    show_waiting();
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
