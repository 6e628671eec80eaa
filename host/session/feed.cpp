// SPDX-License-Identifier: MIT
#include "host/session/feed.h"

#include "common/base/text.h"
#include "common/perf-data/chain-hash.h"
#include "common/perf-data/sample-parts.h"
#include "common/perf-data/wall-time.h"
#include "common/symbols/running-kernel.h"

namespace perfplug {

Feed::Feed(const perfplug_source& source, Workers& workers)
    : resolves_(source.resolve), is_live_(source.is_live) {
    if (source.path) {
        Reader& reader = reader_.emplace(source.path, Reader::Options{.workers = &workers});
        header_ = reader.header();
        pending_ = reader.next();
    }
    if (is_live_) {
        header_.machine = running_machine();
        header_.kernel_release = running_kernel_release();
    }
    if (source.machine) header_.machine = source.machine;
}

void Feed::attach(Pass& pass) {
    pass_ = &pass;
    if (is_live_)
        pass.processes().map({.pid = -1,
                              .size = UINT64_MAX,
                              .path = kernel_name,
                              .build_id = running_kernel_build_id()},
                             true);
}

// Plugins begin as late as can be, so that they see the events that were declared first.
Pass& Feed::started() {
    if (!std::exchange(has_begun_, true)) pass_->begin();
    return *pass_;
}

uint32_t Feed::add_event(const char* name, const perf_event_attr& attr) {
    for (const Event& event : header_.events)
        if (event.name == name && event.attr.config == attr.config) return event.index;
    Event& event = header_.events.emplace_back();
    event.index = header_.events.size() - 1;
    event.name = name;
    const Bytes given = bytes_of(&attr, attr.size ? attr.size : PERF_ATTR_SIZE_VER0);
    event.stored_attr.assign(given.begin(), given.end());
    std::memcpy(&event.attr, given.data(), std::min(given.size(), sizeof event.attr));
    return event.index;
}

void Feed::add_map(const perfplug_fed_map& map) {
    if (!map.path) fail("perfplug_feed_map() needs a path");
    pass_->processes().map({.pid = map.pid,
                            .tid = map.pid,
                            .start = map.start,
                            .size = map.length,
                            .offset = map.offset,
                            .path = map.path,
                            .build_id = to_hex(bytes_of(map.build_id, map.build_id_size))},
                           map.pid == -1);
}

Threads& Feed::threads() {
    return pass_->processes().threads();
}

void Feed::replay_until(uint64_t time) {
    const auto is_due = [&](const Record& record) {
        return record.type == PERF_RECORD_SAMPLE ? record.time < time
                                                 : record.time <= time || record.time == UINT64_MAX;
    };
    for (; pending_ && is_due(*pending_); pending_ = reader_->next())
        started().take_record(*pending_, false);
}

const perfplug_stack* Feed::add_sample(const perfplug_fed_sample& fed, bool reads_stack) {
    if (fed.event >= header_.events.size())
        fail("a sample of event {}, which perfplug_feed_event() did not give", fed.event);
    Sample sample;
    sample.event = &header_.events[fed.event];
    sample.pid = fed.pid;
    sample.tid = fed.tid;
    sample.cpu = fed.cpu;
    sample.misc = fed.misc;
    sample.state = state_of_id(fed.id);
    sample.time = fed.time;
    sample.period = fed.period;
    sample.ip = fed.ip;
    sample.addr = fed.addr;
    sample.weight = fed.hardware_weight;
    sample.data_src = fed.data_src;
    sample.chain = {fed.chain, fed.chain_count};
    sample.branches = {fed.branches, size_t{fed.branch_count} * branch_words};
    sample.raw = bytes_of(fed.raw, fed.raw_size);
    sample.user_stack = bytes_of(fed.user_stack, fed.user_stack_size);
    sample.registers_abi = fed.registers_abi;
    if (fed.registers)
        sample.registers = {fed.registers,
                            size_t(std::popcount(sample.event->attr.sample_regs_user))};
    hash_parts(sample);

    const bool can_replay = reader_ && fed.time != 0 && fed.time != UINT64_MAX;
    if (can_replay) replay_until(fed.time);
    if (can_replay && started().sample_count() % Stacks::longest_run == 0)
        started().prefetch(reader_->upcoming());
    return started().take_sample(sample, {can_replay || !resolves_, reads_stack});
}

void Feed::finish() {
    replay_until(UINT64_MAX);
    started().finish(reader_ ? reader_->losses() : Losses());
}

} // namespace perfplug
