// SPDX-License-Identifier: MIT
// Decodes tracepoint samples for other plugins, and filters and weighs them by their fields.
#include "common/base/text.h"
#include "common/perf-data/format.h"
#include "common/plugin/define-plugin.h"
#include "plugins/tracepoint/off-cpu.h"
#include "plugins/tracepoint/selection.h"

namespace perfplug::tracepoint {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "where", "CONDITION", "only tracepoint samples whose fields meet it"),
    PERFPLUG_OPTION(0, "traceevent-plugins", nullptr,
                    "print tracepoints through libtraceevent's installed plugins"),
    PERFPLUG_END_OF_OPTIONS,
};

std::optional<Condition> parse_where(const std::vector<std::string_view>& texts) {
    if (texts.empty()) return std::nullopt;
    Condition all{Condition::Kind::all, {}, {}};
    for (const std::string_view text : texts) all.parts.push_back(parse_condition(text));
    return all;
}

class Tracepoint {
public:
    explicit Tracepoint(Host host) : host_(host), where_(parse_where(host.options("where"))) {}

    int begin(const perfplug_recording& recording) {
        selection_.reset();
        switches_.reset();
        decoder_.reset();
        has_tried_ = false;
        path_ = recording.path ? recording.path : "the recording";
        // Inside perf, a pipe's events become known only with their samples.
        const bool has_tracepoints =
            std::ranges::count(events_of(recording), PERF_TYPE_TRACEPOINT, &perfplug_event::type) ||
            (!host_.can(PERFPLUG_RECORDS) && !wants_other_weight());
        if (!has_tracepoints && where_)
            fail_usage("--where needs tracepoints, and {} has none; record one with perf record -e",
                       path_);
        if (has_tracepoints && (where_ || wants_other_weight()))
            selection_.emplace(host_, open_decoder(), recording, where_);
        else if (has_tracepoints && host_.flag("traceevent-plugins"))
            open_decoder();
        if (!selection_ || !selection_->is_off_cpu()) offer_plain_switches(recording);
        return has_tracepoints || switches_ ? PERFPLUG_OK : PERFPLUG_SKIP;
    }

    static uint64_t classify(const perfplug_frame&, uint32_t) { return 0; }

    int sample(perfplug_sample& sample) {
        if (switches_ && !switches_->weigh(sample)) return PERFPLUG_SKIP;
        return !selection_ || selection_->weigh(sample) ? PERFPLUG_OK : PERFPLUG_SKIP;
    }

    void record(const perfplug_record& record) {
        if (selection_) selection_->observe(record);
        if (switches_) switches_->observe(record);
    }

    int field(const perfplug_sample& sample, const char* name, perfplug_value& value) {
        if (sample.event->type != PERF_TYPE_TRACEPOINT || !try_decoder()) return PERFPLUG_SKIP;
        const EventFormat* format = decoder_->load(sample);
        if (!format) return PERFPLUG_SKIP;
        if (!name) {
            const std::string_view text = decoder_->text(*format);
            value = {value.size, false, false, 0, text.data(), text.size()};
            return PERFPLUG_OK;
        }
        const Field* field = tep_find_any_field(&format->event, name);
        if (field) decoder_->payload().describe(*field, value);
        return field ? PERFPLUG_OK : PERFPLUG_SKIP;
    }

    void finish(const perfplug_profile&) {
        if (decoder_) decoder_->report_problems();
        if (selection_) selection_->finish();
        if (switches_) switches_->finish();
    }

private:
    std::string_view weight() const {
        return trim(host_.flag("weight") ? host_.option("weight") : "");
    }
    bool wants_other_weight() const {
        return !weight().empty() && weight() != "period" && weight() != "samples";
    }

    void offer_plain_switches(const perfplug_recording& recording) {
        if (std::ranges::any_of(events_of(recording), PlainSwitches::can_weigh) &&
            host_.offer_weight(Waits::weight_name, "nanoseconds"))
            switches_.emplace(host_, byte_order(recording.big_endian));
        else if (weight() == Waits::weight_name)
            fail_usage(
                "--weight off-cpu needs samples of sched:sched_switch or context-switches; "
                "use {}",
                PlainSwitches::recipe);
    }

    EventDecoder& open_decoder() {
        if (!host_.can(PERFPLUG_RECORDS))
            fail(
                "perf keeps the formats of tracepoints in a pipe to itself; give it a file with "
                "-i, or pipe the recording into perfplug");
        const Bytes section = host_.feature(FEATURE_TRACING_DATA);
        if (section.empty())
            fail("{} lacks the formats of its tracepoints; perf record writes them as it ends",
                 path_);
        try {
            return decoder_.emplace(host_, parse_tracing_data(section),
                                    host_.flag("traceevent-plugins"));
        } catch (const DamagedTracingData& error) {
            fail("{}: the tracing data is damaged: {}", path_, error.what());
        }
    }

    // Samples are of use without their fields, so here a failure is only a warning.
    bool try_decoder() {
        if (decoder_ || std::exchange(has_tried_, true)) return decoder_.has_value();
        try {
            open_decoder();
        } catch (const Error& error) {
            host_.say(PERFPLUG_WARNING, "tracepoints are not decoded: {}", error.what());
        }
        return decoder_.has_value();
    }

    Host host_;
    std::optional<Condition> where_;
    std::string path_;
    bool has_tried_ = false;
    std::optional<EventDecoder> decoder_;
    std::optional<Selection> selection_;
    std::optional<PlainSwitches> switches_;
};

} // namespace
} // namespace perfplug::tracepoint

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::tracepoint::Tracepoint>({
    .name = "tracepoint",
    .summary = "decode tracepoints, and filter and weigh samples by their fields",
    .options = perfplug::tracepoint::options,
});
