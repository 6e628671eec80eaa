// SPDX-License-Identifier: MIT
#include "plugins/script/sample-text.h"

#include <linux/perf_event.h>

#include "common/base/text.h"
#include "plugins/script/payload-text.h"

namespace perfplug {
namespace {

constexpr size_t number_width = 16;

std::string padded(std::string_view name, size_t width) {
    return std::string(width - std::min(width, name.size()), ' ') + printable(name);
}

std::string event_text(const perfplug_recording& recording, const perfplug_event& event) {
    size_t width = 0;
    for (const perfplug_event* other : events_of(recording))
        width = std::max(width, std::strlen(other->name));
    return padded(event.name, width) + ": ";
}

bool is_software_event(const perfplug_event& event, std::initializer_list<uint64_t> configs) {
    return event.type == PERF_TYPE_SOFTWARE && std::ranges::count(configs, event.config);
}

bool is_page_fault(const perfplug_event& event) {
    return is_software_event(event, {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                     PERF_COUNT_SW_PAGE_FAULTS_MAJ});
}

void add_time(TextBuffer& out, uint64_t time, bool in_nanoseconds) {
    constexpr uint64_t second = 1'000'000'000, microsecond = 1000;
    out.add_decimal(time / second, 5);
    out.add('.');
    if (in_nanoseconds)
        out.add_decimal(time % second, 9, '0');
    else
        out.add_decimal(time % second / microsecond, 6, '0');
    out.add(": ");
}

} // namespace

SampleText::SampleText(Host host, const perfplug_recording& recording, const perfplug_event& event,
                       Fields fields, TextStyle style)
    : host_(host),
      event_(event),
      machine_(recording.machine),
      fields_(fields),
      style_(style),
      event_text_(event_text(recording, event)),
      chain_(host, FrameForm::chain, fields),
      unwound_(host, FrameForm::unwound, fields),
      only_ip_(host, FrameForm::only_ip, fields),
      data_(host, FrameForm::data, fields),
      branch_(host, has(FIELD_BRSTACK) ? FrameForm::branch : FrameForm::branch_symbol, fields) {}

void SampleText::add(Draft& out, const perfplug_sample& sample) {
    if (!fields_) return;
    const bool has_chain = shows_chain(sample);
    const auto frames = has_chain ? host_.own_frames(sample) : std::span<const FrameId>();
    if (!frames.empty()) chain_.prefetch(frames[0]);
    add_heading(out, sample);
    if (has(FIELD_TRACE) && sample.raw) add_trace(out, sample);
    add_memory_access(out, sample);
    if (has_chain)
        add_chain(out, *sample.stack, frames);
    else if (has(FIELD_IP))
        add_ip(out, sample);
    if (has(FIELD_UREGS)) add_registers(out, sample, machine_);
    if (has(FIELD_BRSTACK | FIELD_BRSTACKSYM)) add_branches(out, sample);
    if (has(FIELD_BPF_OUTPUT) && is_software_event(event_, {PERF_COUNT_SW_BPF_OUTPUT}))
        add_bpf_output(out, bytes_of(sample.raw, sample.raw_size));
    out.add('\n');
}

bool SampleText::shows_chain(const perfplug_sample& sample) const {
    return has(FIELD_IP) && style_.shows_chains &&
           (event_.sample_type & PERF_SAMPLE_CALLCHAIN ||
            sample.stack->method != PERFPLUG_NOT_WALKED);
}

// A branch or an access may cross between the kernel and user space.
FrameId SampleText::frame_at(const perfplug_sample& sample, uint64_t address) const {
    const FrameId id = host_.frame_at(sample.space, address, sample.context, PERFPLUG_INTERRUPTED);
    if (host_.frame(id).module || sample.context > PERFPLUG_KERNEL) return id;
    const int other = sample.context == PERFPLUG_USER ? PERFPLUG_KERNEL : PERFPLUG_USER;
    return host_.frame_at(sample.space, address, other, PERFPLUG_INTERRUPTED);
}

std::string SampleText::thread_text(const perfplug_thread& thread, bool is_above_chain) const {
    constexpr size_t comm_width = 16;
    std::string text =
        has(FIELD_COMM) ? padded(thread.comm, is_above_chain ? 0 : comm_width) + ' ' : "";
    if (has(FIELD_PID) && has(FIELD_TID))
        return text + fmt::format("{:5}/{:<5} ", thread.pid, thread.tid);
    if (has(FIELD_PID | FIELD_TID))
        text += fmt::format("{:5} ", has(FIELD_PID) ? thread.pid : thread.tid);
    return text;
}

void SampleText::add_heading(TextBuffer& out, const perfplug_sample& sample) {
    if (has(FIELD_COMM | FIELD_PID | FIELD_TID)) {
        std::string& text = thread_texts_[sample.thread->id];
        if (text.empty()) text = thread_text(*sample.thread, shows_chain(sample));
        out.add(text);
    }
    if (has(FIELD_CPU)) {
        out.add('[');
        out.add_decimal(sample.cpu, 3, '0');
        out.add("] ");
    }
    if (has(FIELD_MISC)) add_mode(out, sample.misc);
    if (has(FIELD_TIME)) add_time(out, sample.time, style_.shows_nanoseconds);
    if (std::exchange(period_, sample.period) != sample.period) {
        period_and_event_.clear();
        if (has(FIELD_PERIOD)) {
            period_and_event_.add_decimal(sample.period, 10);
            period_and_event_.add(' ');
        }
        if (has(FIELD_EVENT)) period_and_event_.add(event_text_);
    }
    out.add(period_and_event_.text());
}

void SampleText::add_trace(TextBuffer& out, const perfplug_sample& sample) const {
    const auto value = host_.field(sample, nullptr);
    if (!value) return;
    const std::string_view text(value->bytes, value->byte_count);
    if (std::ranges::all_of(text, is_plain_ascii)) return out.add(text);
    // Some formats hold tabs or end in a newline, which can't pass for another sample.
    const std::string_view body = text.substr(0, text.find_last_not_of('\n') + 1);
    for (size_t start = 0; start < body.size();) {
        const size_t tab = std::min(body.find('\t', start), body.size());
        out.add(printable(body.substr(start, tab - start)), body.substr(tab, 1));
        start = tab + 1;
    }
    out.add(text.substr(body.size()));
}

void SampleText::add_memory_access(TextBuffer& out, const perfplug_sample& sample) {
    if (has(FIELD_ADDR)) {
        out.add_hex(sample.addr, number_width);
        if (is_page_fault(event_)) out.add(data_.of(frame_at(sample, sample.addr)));
    }
    if (has(FIELD_DATA_SRC)) {
        const size_t start = out.size();
        out.add_hex(sample.data_src, number_width);
        out.add(' ');
        add_data_source(out, sample.data_src);
        data_source_width_ = std::max(data_source_width_, out.size() - start);
        out.pad_to(start + data_source_width_);
    }
    // The struct holds a weight in its low 32 bits, and the instruction's latency in the next 16.
    const uint64_t weight = sample.hardware_weight;
    const bool is_struct = event_.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
    if (has(FIELD_WEIGHT)) out.add_decimal(is_struct ? uint32_t(weight) : weight, number_width);
    if (has(FIELD_INS_LAT)) out.add_decimal(uint16_t(weight >> 32), number_width);
}

// A stack that no plugin has judged is perf's own, and so has perf's limit. Another is never cut
// unasked, for its root may be a marker.
size_t SampleText::frame_limit(const perfplug_stack& stack) const {
    if (style_.max_stack) return *style_.max_stack;
    const bool is_judged =
        stack.verdict != PERFPLUG_UNCHECKED || stack.reason != PERFPLUG_NO_REASON;
    if (is_judged || stack.count <= PERF_MAX_STACK_DEPTH) return stack.count;
    host_.say(PERFPLUG_NOTE, "as in perf, deep stacks are cut at {} frames; --max-stack shows more",
              PERF_MAX_STACK_DEPTH);
    return PERF_MAX_STACK_DEPTH;
}

void SampleText::add_chain(Draft& out, const perfplug_stack& stack,
                           std::span<const FrameId> frames) {
    out.add('\n');
    const size_t limit = frame_limit(stack);
    const auto add_frames = [&](FrameTexts& texts, std::span<const FrameId> part) {
        out.add_frames(texts, part.first(std::min(part.size(), limit)));
    };
    if (stack.method != PERFPLUG_BY_CFI) return add_frames(chain_, frames);
    // perf unwinds the user part by itself, and counts it by itself for --max-stack.
    const auto user = std::ranges::find_if(
        frames, [&](FrameId id) { return host_.frame(id).context == PERFPLUG_USER; });
    add_frames(chain_, {frames.begin(), user});
    add_frames(unwound_, {user, frames.end()});
}

void SampleText::add_ip(TextBuffer& out, const perfplug_sample& sample) {
    out.add(' ');
    out.add_hex(sample.ip, number_width);
    out.add(
        only_ip_.of(host_.frame_at(sample.space, sample.ip, sample.context, PERFPLUG_INTERRUPTED)));
}

void SampleText::add_branches(TextBuffer& out, const perfplug_sample& sample) {
    const auto add_end = [&](std::string_view before_address, uint64_t address) {
        if (has(FIELD_BRSTACK)) {
            out.add(before_address);
            out.add_hex(address);
        }
        if (has(FIELD_DSO) || !has(FIELD_BRSTACK)) out.add(branch_.of(frame_at(sample, address)));
    };
    constexpr size_t words = 3;
    for (size_t i = 0; i < sample.branch_count; ++i) {
        const uint64_t* entry = sample.branches + words * i;
        add_end(" 0x", entry[0]);
        out.add('/');
        add_end("0x", entry[1]);
        add_branch_flags(out, entry[2]);
    }
}

} // namespace perfplug
