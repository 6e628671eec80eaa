// SPDX-License-Identifier: MIT
#include "host/session/pass.h"

#include "common/base/text.h"

namespace perfplug {

Pass::Pass(Workspace& workspace, Output& output, const Header& header, const perfplug_source& source)
    : workspace_(workspace),
      output_(output),
      header_(header),
      threads_(workspace),
      kernel_(workspace),
      finder_(workspace.frames, header, kernel_, source),
      symbolizer_(workspace, header, kernel_, finder_, plugins_),
      stacks_(workspace, header, finder_, plugins_),
      sample_filter_(workspace.options, header),
      weight_name_(workspace.options.has("weight") ? trim(workspace.options.last("weight")) : "period"),
      weighs_by_period_(weight_name_ == "period") {
    workspace.frames.start_recording();
    shown_.size = sizeof shown_;
    shown_.machine = header.machine;
    shown_.path = header.path.empty() ? nullptr : header.path.c_str();
    shown_.big_endian = header.order == std::endian::big;
    shown_.is_pipe = header.is_pipe;
    shown_.is_repaired = header.is_repaired;
    shown_sample_.size = sizeof shown_sample_;
    show_new_events();
}

void Pass::show_new_events() {
    while (events_.size() < header_.events.size()) {
        const Event& event = header_.events[events_.size()];
        events_.push_back(
            &arena_.make(perfplug_event{.size = sizeof(perfplug_event),
                                        .id = event.index,
                                        .name = arena_.copy(event.name.c_str()),
                                        .type = event.attr.type,
                                        .config = event.attr.config,
                                        .sample_type = event.attr.sample_type,
                                        .sample_regs_user = event.attr.sample_regs_user,
                                        .attr = arena_.copy<uint8_t>(event.stored_attr),
                                        .attr_size = uint32_t(event.stored_attr.size()),
                                        .sample_id_count = uint32_t(event.ids.size()),
                                        .sample_ids = arena_.copy<uint64_t>(event.ids)}));
    }
    shown_.events = events_.data();
    shown_.event_count = events_.size();
}

bool Pass::offer_weight(const char* name, const char* unit) {
    offered_weights_ += (offered_weights_.empty() ? "" : ", ") + std::string(name);
    if (weight_name_ != name || weight_unit_) return false;
    weight_unit_ = unit ? unit : "";
    return true;
}

void Pass::begin() {
    for (const std::string_view name : workspace_.line.missing_defaults())
        workspace_.messages.say(PERFPLUG_WARNING,
                          fmt::format("the default plugin {0} is not in {1}, so its work is left "
                                      "undone; install perfplug again, or give --no-plugin {0}",
                                      name, plugin_folders().back()));
    offer_weight("period", "");
    offer_weight("samples", "count");
    for (const auto& plugin : workspace_.line.plugins()) {
        if (plugin->run(&perfplug_plugin::begin, &shown_) == PERFPLUG_SKIP) continue;
        plugins_.push_back(plugin.get());
        if (plugin->entry().sample) sample_plugins_.push_back(plugin.get());
        if (plugin->entry().record) record_plugins_.push_back(plugin.get());
    }
    if (!weight_unit_)
        fail_usage("--weight {}: this recording can be weighed by {}", weight_name_,
                   offered_weights_);
    if (may_forget_stacks()) set_forgetting_point();
}

// The default plugins have no result of their own, so they can be opened afresh. Filters and
// weights keep what they know by id.
bool Pass::may_forget_stacks() const {
    const Plugin* command = workspace_.line.command();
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
    stacks_.forget_all();
    workspace_.frames.forget_frames();
    finder_.forget_frames();
    symbolizer_.forget_places();
    for (Plugin* plugin : plugins_) {
        if (plugin == workspace_.line.command()) continue;
        plugin->reopen();
        plugin->run(&perfplug_plugin::begin, &shown_);
    }
    set_forgetting_point();
}

std::span<const perfplug_mapping* const> Pass::mappings() {
    if (const AddressSpace& space = finder_.user_space(); space.id() != mapped_space_) {
        mapped_space_ = space.id();
        mappings_ = space.code_mappings();
        mapping_pointers_.clear();
        for (const perfplug_mapping& mapping : mappings_) {
            finder_.complete_build_id(workspace_.frames.module(*mapping.module));
            mapping_pointers_.push_back(&mapping);
        }
    }
    return mapping_pointers_;
}

void Pass::show(const Sample& sample, const Task& task) {
    if (sample.event->index >= events_.size()) show_new_events();
    perfplug_sample& shown = shown_sample_;
    shown.space = task.space->id();
    shown.event = events_[sample.event->index];
    shown.thread = task.thread;
    shown.stack = nullptr;
    shown.tally = nullptr;
    // An event that doesn't count, such as an old tracepoint, still happened once.
    shown.weight = weighs_by_period_ && sample.period ? sample.period : 1;
    shown.time = sample.time;
    shown.period = sample.period;
    shown.ip = sample.ip;
    shown.addr = sample.addr;
    shown.data_src = sample.data_src;
    shown.hardware_weight = sample.weight;
    shown.cpu = sample.cpu;
    shown.misc = sample.misc;
    shown.context = context_of(sample.misc);
    shown.registers_abi = sample.registers_abi;
    shown.registers = sample.registers.empty() ? nullptr : sample.registers.data();
    shown.branches = sample.branches.data();
    shown.branch_count = sample.branches.size() / branch_words;
    shown.raw = sample.raw.data();
    shown.raw_size = sample.raw.size();
    shown.user_stack = sample.user_stack.data();
    shown.user_stack_size = sample.user_stack.size();
}

bool Pass::passes_plugins() {
    for (Plugin* plugin : sample_plugins_)
        if (plugin->run(&perfplug_plugin::sample, &shown_sample_) == PERFPLUG_SKIP) return false;
    return true;
}

void Pass::read_kernel_symbols_ahead(const Sample& first) {
    const bool has_kernel_map = kernel_.space().id() != SpaceIds::empty;
    if (has_kernel_map && !first.event->attr.exclude_kernel && !finder_.is_given_names())
        symbolizer_.kernel_symbols().read_ahead();
}

const perfplug_stack* Pass::take_sample(const Sample& sample, bool maps_are_current) {
    if (seen_++ == 0 && workspace_.uses_threads && !may_forget_stacks())
        read_kernel_symbols_ahead(sample);
    const Task& task = threads_.find(sample.pid, sample.tid);
    const unsigned context = context_of(sample.misc);
    if (task.space->is_in_exec() && context == PERFPLUG_USER) task.space->end_exec(workspace_.space_ids);
    finder_.enter(*task.space, maps_are_current);
    show(sample, task);
    if (sample_filter_.any()) {
        const FrameId ip = finder_.find(sample.ip, context, PERFPLUG_INTERRUPTED);
        if (!sample_filter_.accept(sample, *task.thread, workspace_.frames[ip], symbolizer_)) return nullptr;
    }

    perfplug_tally& tally = stacks_.tally(sample, shown_sample_);
    shown_sample_.stack = tally.stack;
    shown_sample_.tally = &tally;
    if (stack_filter_.accept(*tally.stack) && passes_plugins()) {
        const perfplug_stack& stack = *tally.stack;
        ++counts_.kept;
        counts_.marked += stack.verdict == PERFPLUG_MARKED;
        counts_.unchecked +=
            stack.verdict == PERFPLUG_UNCHECKED && stack.culprit != PERFPLUG_NO_FRAME;
        ++tally.samples;
        tally.weight += shown_sample_.weight;
    } else {
        shown_sample_.stack = nullptr;
        has_dropped_ = true;
    }
    output_.check();
    return shown_sample_.stack;
}

void Pass::take_map(const MapRecord& map, bool is_kernel) {
    if (is_kernel)
        kernel_.on_map(map);
    else
        threads_.on_map(map);
}

void Pass::apply(const Record& record) {
    finder_.leave(); // the record may end the current address space
    show_new_events();
    const unsigned context = context_of(record.misc);
    const bool is_map = record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2;
    if (context == PERFPLUG_GUEST && !is_map) return;
    try {
        if (context == PERFPLUG_GUEST)
            return kernel_.guest().on_map(decode_map(record, header_.order));
        switch (record.type) {
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2:
            return take_map(decode_map(record, header_.order), context == PERFPLUG_KERNEL);
        case PERF_RECORD_COMM: return threads_.on_comm(decode_comm(record, header_.order));
        case PERF_RECORD_FORK:
            return threads_.on_fork(decode_task(record, header_.order), record.misc);
        case PERF_RECORD_EXIT: return threads_.on_exit(decode_task(record, header_.order));
        case PERF_RECORD_KSYMBOL:
            return kernel_.on_symbol(decode_kernel_symbol(record, header_.order), record.time);
        default: return;
        }
    } catch (const OutOfBounds&) {
        ++unreadable_records_;
    }
}

void Pass::take_record(const Record& record, bool takes_samples) {
    if (workspace_.memory.used() > forgets_at_) [[unlikely]]
        forget_stacks();
    if (record.type != PERF_RECORD_SAMPLE) apply(record);
    // A group's members follow its leader's sample, whose stack the plugins see with the record.
    const bool has_sample = !record.samples.empty();
    if (has_sample && takes_samples)
        take_sample(record.samples[0]);
    else if (has_sample && !record_plugins_.empty())
        show(record.samples[0], threads_.find(record.pid, record.tid));

    const perfplug_record shown{
        sizeof shown, record.type, record.data.data(), record.data.size(),
        record.time,  record.pid,  record.tid,         has_sample ? &shown_sample_ : nullptr};
    for (Plugin* plugin : record_plugins_) plugin->run(&perfplug_plugin::record, &shown);
    if (has_sample && takes_samples)
        for (const Sample& member : record.samples.subspan(1)) take_sample(member);
}

void Pass::sum_up() {
    const auto [kept, marked, unchecked] = counts_;
    const std::string name =
        header_.path.empty() || header_.path == "-" ? "the input" : header_.path;
    Messages& messages = workspace_.messages;
    if (unreadable_records_)
        messages.say(PERFPLUG_WARNING, fmt::format("{}: skipped {} too short to read", name,
                                                   counted(unreadable_records_, "record")));
    const Plugin* command = workspace_.line.command();
    const uint64_t traits = command ? command->entry().traits : 0;
    // A command that runs a program knows better why that gave no samples.
    if (kept == 0 && !(traits & PERFPLUG_RUNS_PROGRAM))
        messages.say(PERFPLUG_NOTE, seen_ ? fmt::format("the filters dropped all {} of {}",
                                                        counted(seen_, "sample"), name)
                                          : fmt::format("{} holds no samples", name));
    if (marked + unchecked == 0 || !command || (traits & (PERFPLUG_SUMS_UP | PERFPLUG_KERNEL_ONLY)))
        return;
    messages.say(PERFPLUG_NOTE, fmt::format("of {}, {} marked [missing] or [truncated] and {} not "
                                            "checkable; `perfplug health` says why",
                                            counted(kept, "stack"), marked, unchecked));
}

void Pass::finish() {
    workspace_.messages.clear_progress();
    finder_.leave();
    show_new_events();
    if (has_dropped_) stacks_.forget_empty_tallies();
    const auto tallies = stacks_.tallies();
    const std::string unit = weight_unit_.value_or("");
    const perfplug_profile profile{sizeof profile, tallies.data(), tallies.size(),
                                   weight_name_.c_str(), unit.c_str()};
    for (Plugin* plugin : plugins_) plugin->run(&perfplug_plugin::finish, &profile);
    output_.flush();
    workspace_.binaries.warn_of_changes();
    sum_up();
}

} // namespace perfplug
