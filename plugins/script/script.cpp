// SPDX-License-Identifier: MIT
// `perfplug script`: the text of `perf script`.
#include <unistd.h>

#include <memory>

#include "common/base/text.h"
#include "common/perf-data/format.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/job.h"
#include "plugins/script/header-text.h"
#include "plugins/script/sample-text.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION('F', "fields", "[TYPE:]LIST", "the fields to print, or +field and -field"),
    PERFPLUG_OPTION('G', "hide-call-graph", nullptr, "print only each sample's own address"),
    PERFPLUG_OPTION(0, "max-stack", "N", "print at most N frames of a chain"),
    PERFPLUG_OPTION(0, "ns", nullptr, "print times to the nanosecond"),
    PERFPLUG_OPTION(0, "header", nullptr, "start with the recording's header"),
    PERFPLUG_END_OF_OPTIONS,
};

// A file's batches are worth waking a worker for. A pipe may be live.
constexpr size_t file_batch_size = 384 << 10, pipe_batch_size = 64 << 10;

TextStyle style_from(const Host& host) {
    TextStyle style;
    style.shows_chains = !host.flag("hide-call-graph");
    style.shows_nanoseconds = host.flag("ns");
    if (const char* text = host.option("max-stack")) {
        style.max_stack = parse_number<uint32_t>(text);
        if (!style.max_stack) fail_usage("--max-stack takes a number of frames, not '{}'", text);
    }
    return style;
}

// perf adds one to follow processes and maps. It has no samples.
bool is_dummy(const perfplug_event& event) {
    return event.type == PERF_TYPE_SOFTWARE && event.config == PERF_COUNT_SW_DUMMY;
}

class Script {
public:
    explicit Script(Host host) : host_(host), style_(style_from(host)) {
        for (const std::string_view argument : host.options("fields")) fields_.apply(argument);
    }

    void command(Operands) { host_.read(); }

    void begin(const perfplug_recording& recording) {
        recording_ = &recording;
        by_event_.clear();
        // A hardware trace's event has no samples of its own either.
        for (const perfplug_event* event : events_of(recording))
            if (!is_dummy(*event) && (event->type < PERF_TYPE_MAX || !has_hardware_trace()))
                fields_.check(*event);
        if (host_.flag("header")) host_.write(header_text(host_, recording));
        batch_size_ = isatty(fileno(host_.output())) ? 0
                      : recording.is_pipe            ? pipe_batch_size
                                                     : file_batch_size;
    }

    // It prints each sample's own frames. Those that repair adds come from the link register or
    // from return addresses, so these must stay apart.
    static uint64_t classify(const perfplug_frame& frame, uint32_t) {
        return frame.role == PERFPLUG_INTERRUPTED || !frame.module ? 0 : frame.place + uint64_t{1};
    }

    void sample(const perfplug_sample& sample) {
        Draft& draft = batch(0).draft;
        text_for(*sample.event).add(draft, sample);
        if (draft.likely_size() < batch_size_) return;
        if (batch_size_ < file_batch_size) return flush();
        Batch& full = batch(0);
        full.filling.emplace(host_, [&full] { full.draft.move_to(full.text); });
        ++batch_count_;
        write(batch(0));
    }

    void finish(const perfplug_profile&) { flush(); }

private:
    struct Batch {
        Draft draft;
        TextBuffer text;
        std::optional<Job> filling;
    };

    // 0 is the one being drafted, and 1 the oldest.
    Batch& batch(size_t index) { return batches_[(batch_count_ + index) % batches_.size()]; }

    bool has_hardware_trace() const { return host_.feature(FEATURE_AUXTRACE).data() != nullptr; }

    SampleText& text_for(const perfplug_event& event) {
        if (event.id >= by_event_.size()) by_event_.resize(event.id + 1);
        std::unique_ptr<SampleText>& text = by_event_[event.id];
        if (!text) [[unlikely]] {
            const Fields fields =
                fields_.fields_of(event, style_.shows_chains, recording_->is_pipe);
            text = std::make_unique<SampleText>(host_, *recording_, event, fields, style_);
        }
        return *text;
    }

    void write(Batch& batch) {
        if (!batch.filling && batch.draft.size()) batch.draft.move_to(batch.text);
        if (batch.filling) batch.filling->wait();
        batch.filling.reset();
        if (batch.text.size()) host_.write(batch.text.text());
        batch.text.clear();
    }

    void flush() {
        for (size_t index = 1; index <= batches_.size(); ++index) write(batch(index));
    }

    Host host_;
    TextStyle style_;
    FieldChoice fields_;
    const perfplug_recording* recording_ = nullptr;
    std::vector<std::unique_ptr<SampleText>> by_event_;
    size_t batch_size_ = 0, batch_count_ = 0;
    std::array<Batch, 6> batches_; // last, since their jobs read the frames' texts
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Script>({
    .name = "script",
    .summary = "print each sample as `perf script` does",
    .options = perfplug::options,
    .traits = PERFPLUG_COPIES_SAMPLES,
});
