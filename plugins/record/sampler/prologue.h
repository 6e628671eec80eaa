// SPDX-License-Identifier: MIT
// What a recording begins with, in perf's pipe format. The kernel tells only of what changes, so
// all that exists already has to be described here.
#pragma once

#include "plugins/record/sampler/plan.h"
#include "plugins/record/sampler/record-maker.h"

namespace perfplug::record {

// stream-header.cpp: the events, and the sections that describe the machine.
void describe_recording(const std::deque<Event>& events, ByteBuilder& stream);
// In nanoseconds, as a sample would have it.
uint64_t time_by(clockid_t clock);

// existing-kernel.cpp
void describe_kernel(RecordMaker& maker, ByteBuilder& stream);
void describe_bpf_programs(RecordMaker& maker, ByteBuilder& stream);

// existing-tasks.cpp: their names, and their processes' code.
void describe_tasks(const std::vector<ExistingTask>& tasks, RecordMaker& maker,
                    ByteBuilder& stream);

} // namespace perfplug::record
