// SPDX-License-Identifier: MIT
#include "common/repaired-file/repaired-copy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/perf-data/off-cpu-event.h"

namespace perfplug {

Writer::Format format_for(FILE* output) {
    struct stat status {};
    const int fd = fileno(output);
    const bool can_seek = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                          ftello(output) == 0 && !(fcntl(fd, F_GETFL) & O_APPEND);
    return can_seek ? Writer::Format::file : Writer::Format::pipe;
}

RepairedCopy::RepairedCopy(Host host, const perfplug_recording& recording, FILE* output,
                           Writer::Format format)
    : host_(host),
      headers_(host, recording),
      events_(headers_.recorded()),
      rewriter_(headers_.recorded().order),
      writer_(output, format, headers_.repaired()) {
    events_.update();
    if (format == Writer::Format::file && !host.feature(FEATURE_CODE_NAMES).data()) code_.emplace();
}

void RepairedCopy::add(const perfplug_record& record) {
    if (record.type == RECORD_DEFERRED_CHAIN) return; // joined to its samples
    if (defines_live_name(data_of(record), headers_.recorded().order))
        return; // those that are used get new numbers
    if (stands_for_header(record.type)) {
        headers_.update();
        events_.update();
    }
    const Bytes data =
        record.type == PERF_RECORD_SAMPLE ? repaired_sample(record) : data_of(record);
    if (!data.empty()) writer_.write(data);
}

void RepairedCopy::include_time(uint64_t time) {
    first_time_ = std::min(first_time_, time);
    last_time_ = std::max(last_time_, time);
}

// `--time 10%` goes by this section, here and in perf. In a pipe, perf sends it as zeros.
void RepairedCopy::fill_in_sample_times() {
    const Header& header = headers_.repaired();
    const auto section = header.features.find(FEATURE_SAMPLE_TIME);
    if (last_time_ == 0 || section == header.features.end() ||
        std::ranges::any_of(section->second, std::identity()))
        return;
    ByteBuilder times(header.order);
    times.u64(first_time_).u64(last_time_);
    headers_.add_feature(FEATURE_SAMPLE_TIME, times.take());
}

void RepairedCopy::keep_losses(const Losses& losses) {
    if (!losses.damaged && !losses.is_cut_off && !(losses.dropped && has_dropped_)) return;
    headers_.add_feature(FEATURE_LOSSES, encode_losses(losses, headers_.repaired().order));
}

void RepairedCopy::finish() {
    fill_in_sample_times();
    if (const CodeNames names = code_ ? code_->name(host_) : CodeNames(); !names.modules.empty())
        headers_.add_feature(FEATURE_CODE_NAMES,
                             encode_code_names(names, headers_.repaired().order));
    writer_.finish();
    for (const std::string& omission : writer_.omissions())
        host_.say(PERFPLUG_WARNING, "{}", omission);
    if (has_dropped_counts_)
        host_.say(PERFPLUG_WARNING,
                  "these samples hold running counts (:S), so what the dropped ones counted "
                  "now goes to the next that was kept; filter when you read the file instead");
}

const SampleLayout& RepairedCopy::layout_of(Bytes sample) const {
    const SampleLayout* layout = events_.layout_of(sample);
    if (!layout) fail("the host passed on a sample of no known event");
    return *layout;
}

Bytes RepairedCopy::repaired_sample(const perfplug_record& record) {
    const Bytes data = data_of(record);
    const perfplug_sample* sample = record.sample; // null if no counter of a group has advanced
    const SampleLayout& layout = layout_of(data);
    const uint64_t fields = headers_.repaired().events[layout.event->index].attr.sample_type;
    if (sample && !sample->stack) {
        has_dropped_ = true;
        if (fields & PERF_SAMPLE_READ) has_dropped_counts_ = true;
        return {};
    }
    load_chain(sample ? sample->stack : nullptr);
    if (has_off_cpu_payload(*layout.event))
        return chain_.entries.empty() ? data : rewriter_.rewrite_off_cpu(data, layout, chain_);
    include_time(record.time);
    return fields & PERF_SAMPLE_CALLCHAIN ? rewriter_.rewrite(data, layout, fields, chain_) : data;
}

void RepairedCopy::load_chain(const perfplug_stack* stack) {
    const bool is_walked = stack && stack->method != PERFPLUG_NOT_WALKED;
    chain_.entries.clear();
    chain_.verdict = is_walked ? stack->verdict : uint8_t{PERFPLUG_WHOLE};
    chain_.reason = is_walked ? stack->reason : uint8_t{PERFPLUG_NO_REASON};
    if (!stack) return;
    for (const FrameId id : frames_of(*stack)) {
        const perfplug_frame& frame = host_.frame(id);
        if (code_) code_->add(frame);
        if (!is_walked) continue;
        chain_.entries.push_back({frame.address, frame.context, frame.role, frame.origin,
                                  frame.reason,
                                  has_live_name(frame) ? live_names_.number_of(frame) : 0});
    }
}

} // namespace perfplug
