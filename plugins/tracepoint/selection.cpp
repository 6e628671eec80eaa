// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/selection.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "common/base/text.h"

namespace perfplug::tracepoint {
namespace {

// A format doesn't give units, so they go by the kernel's habits of naming.
const char* unit_of(const EventFormat& format, std::string_view field) {
    if (field.find("bytes") != std::string_view::npos) return "bytes";
    const bool is_scheduler_time =
        format.name.starts_with("sched:sched_stat_") && (field == "runtime" || field == "delay");
    return is_scheduler_time || field.ends_with("_ns") ? "nanoseconds" : "count";
}

// By -e, if that was given.
bool is_chosen(const Host& host, const perfplug_event& event) {
    const std::vector<std::string_view> lists = host.options("event");
    return lists.empty() || std::ranges::any_of(lists, [&](std::string_view list) {
               return std::ranges::count(split(list, ','), std::string_view(event.name)) > 0;
           });
}

std::string describe_fields(const EventFormat& format) {
    std::string text = format.name + " has";
    for (const Field* field = format.event.format.fields; field; field = field->next)
        text += fmt::format(" {}{}", field->name, field->next ? "," : "");
    return format.event.format.fields ? text : text + " none";
}

} // namespace

Selection::Selection(Host host, EventDecoder& decoder, const perfplug_recording& recording,
                     const std::optional<Condition>& where)
    : host_(host), decoder_(decoder), where_(where) {
    std::vector<const EventFormat*> formats;
    for (const perfplug_event* event : events_of(recording)) {
        const EventFormat* format = decoder.format_of(*event);
        if (format && is_chosen(host, *event)) formats.push_back(format);
    }
    if (where_) check_names(formats);
    offer_weights(formats, byte_order(recording.big_endian));
    for (const perfplug_event* event : events_of(recording))
        if (is_chosen(host, *event)) rule_for(*event);
}

void Selection::check_names(std::span<const EventFormat* const> formats) const {
    if (formats.empty())
        fail_usage("--where needs a tracepoint whose format is known, among the events chosen");
    for (const Comparison* comparison : comparisons_in(*where_)) {
        const auto has_it = [&](const EventFormat* format) {
            return has_field(*format, comparison->field);
        };
        if (std::ranges::any_of(formats, has_it)) continue;
        std::string known;
        for (const EventFormat* format : formats) known += describe_fields(*format) + "; ";
        fail_usage("--where: there is no field {}; {}all have common_pid and CPU",
                   comparison->field, known);
    }
}

void Selection::offer_weights(std::span<const EventFormat* const> formats, std::endian order) {
    std::set<std::string_view> offered;
    for (const EventFormat* format : formats) {
        if (OffCpu::can_weigh(*format) && offered.insert(Waits::weight_name).second &&
            host_.offer_weight(Waits::weight_name, "nanoseconds"))
            off_cpu_.emplace(host_, decoder_, *format, order);
        for (const Field* field = format->event.format.fields; field; field = field->next)
            if (is_number(*field) && offered.insert(field->name).second &&
                host_.offer_weight(field->name, unit_of(*format, field->name)))
                weight_field_ = field->name;
    }
}

Selection::Rule Selection::make_rule(const perfplug_event& event) const {
    Rule rule;
    rule.event = &event;
    const EventFormat* format = decoder_.format_of(event);
    if (where_) {
        const auto is_present = [&](const Comparison* comparison) {
            return has_field(*format, comparison->field);
        };
        if (format && std::ranges::any_of(comparisons_in(*where_), is_present))
            rule.filter.emplace(*where_, *format);
        else
            rule.lacks = "the fields of --where";
    }
    if (off_cpu_) {
        rule.is_off_cpu = format && OffCpu::can_weigh(*format);
        if (!rule.is_off_cpu) rule.lacks = "an off-CPU time";
    } else if (!weight_field_.empty()) {
        rule.weight = format ? tep_find_field(&format->event, weight_field_.c_str()) : nullptr;
        if (!rule.weight || !is_number(*rule.weight)) rule.lacks = "the field " + weight_field_;
    }
    return rule;
}

Selection::Rule& Selection::rule_for(const perfplug_event& event) {
    if (event.id >= rules_.size()) rules_.resize(size_t{event.id} + 1);
    if (!rules_[event.id].event) rules_[event.id] = make_rule(event);
    return rules_[event.id];
}

bool Selection::weigh(perfplug_sample& sample) {
    Rule& rule = rule_for(*sample.event);
    if (!rule.lacks.empty()) {
        ++rule.dropped;
        return false;
    }
    if (!rule.filter && !rule.weight && !rule.is_off_cpu) return true;
    if (!decoder_.load(sample)) return false;
    if (rule.filter && !rule.filter->matches(decoder_.payload())) return false;
    if (rule.is_off_cpu) {
        sample.weight = 0;
        return off_cpu_->begin_wait(sample);
    }
    if (!rule.weight) return true;
    sample.weight = decoder_.payload().number(*rule.weight);
    const bool is_negative =
        (rule.weight->flags & TEP_FIELD_IS_SIGNED) && static_cast<int64_t>(sample.weight) < 0;
    if (is_negative) ++rule.negative;
    return !is_negative;
}

void Selection::finish() const {
    std::map<std::string_view, std::vector<std::string>> dropped; // by what they lack
    for (const Rule& rule : rules_) {
        if (rule.dropped)
            dropped[rule.lacks].push_back(
                fmt::format("{} of {}", counted(rule.dropped, "sample"), rule.event->name));
        if (rule.negative)
            host_.say(PERFPLUG_NOTE, "left out: {} of {} whose {} is negative",
                      counted(rule.negative, "sample"), rule.event->name, weight_field_);
    }
    for (const auto& [lacks, events] : dropped)
        host_.say(PERFPLUG_NOTE, "left out for lack of {}: {}", lacks, fmt::join(events, ", "));
    if (off_cpu_) off_cpu_->finish();
}

} // namespace perfplug::tracepoint
