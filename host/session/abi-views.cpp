// SPDX-License-Identifier: MIT
#include "host/session/abi-views.h"

#include "common/perf-data/sample-parts.h"

namespace perfplug {

AbiViews::AbiViews(const Header& header, const Spans& spans, Memory& memory)
    : header_(header), spans_(spans), arena_(memory) {
    recording_.size = sizeof recording_;
    recording_.machine = header.machine;
    recording_.path = header.path.empty() ? nullptr : header.path.c_str();
    recording_.big_endian = header.order == std::endian::big;
    recording_.is_pipe = header.is_pipe;
    recording_.is_repaired = header.is_repaired;
    sample_.size = sizeof sample_;
    add_new_events();
}

void AbiViews::add_new_events() {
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
    recording_.events = events_.data();
    recording_.event_count = events_.size();
}

perfplug_sample& AbiViews::set_sample(const Sample& sample, const Task& task,
                                      bool weighs_by_period) {
    perfplug_sample& view = sample_;
    view.space = task.space->id();
    view.event = &event_of(sample);
    view.thread = task.thread;
    view.stack = nullptr;
    view.tally = nullptr;
    view.weight = weight_of(sample, weighs_by_period);
    view.time = sample.time;
    view.period = sample.period;
    view.ip = sample.ip;
    view.addr = sample.addr;
    view.data_src = sample.data_src;
    view.hardware_weight = sample.weight;
    view.cpu = sample.cpu;
    view.misc = sample.misc;
    view.context = context_of(sample.misc);
    view.registers_abi = sample.registers_abi;
    view.registers = sample.registers.empty() ? nullptr : sample.registers.data();
    view.branches = sample.branches.data();
    view.branch_count = sample.branches.size() / branch_words;
    view.raw = sample.raw.data();
    view.raw_size = sample.raw.size();
    view.user_stack = sample.user_stack.data();
    view.user_stack_size = sample.user_stack.size();
    view.duration = spans_.duration_of(sample);
    view.state = spans_.state_of(sample);
    return view;
}

perfplug_record AbiViews::record(const Record& record) const {
    return {sizeof(perfplug_record),
            record.type,
            record.data.data(),
            record.data.size(),
            record.time,
            record.pid,
            record.tid,
            record.samples.empty() ? nullptr : &sample_};
}

} // namespace perfplug
