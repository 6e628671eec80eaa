// SPDX-License-Identifier: MIT
#include "plugins/record/live/live-unwinder.h"

#include "common/perf-data/off-cpu-event.h"
#include "common/perf-data/wall-time.h"
#include "plugins/record/live/live-interpreter.h"
#include "plugins/record/live/run-merge.h"

namespace perfplug::record {
namespace {

// Where a thread is a little later says nothing of where it slept, or woke another.
bool is_of_running_time(const perfplug_sample& sample) {
    const std::string_view event = sample.event->name;
    if (event == wall_event_name) return sample.state == PERFPLUG_RUNNING;
    return event != off_cpu_event_name && event != wakeup_event_name;
}

} // namespace

bool LiveUnwinder::unwind_interpreted(const perfplug_sample& sample, perfplug_chain& chain,
                                      FrameReader& others, LiveInterpreter& interpreter) {
    const uint64_t mask = sample.registers ? sample.event->sample_regs_user : 0;
    if (!mask || !sample.user_stack_size) return unwinder_->unwind(sample, chain, &others);
    const SampledThread thread{
        sample.thread->pid, sample.thread->tid, sample.time,
        thread_registers(mask, bytes_of(sample.registers, std::popcount(mask) * sizeof(uint64_t)))};
    const std::shared_ptr<const NamedFrames> taken = exchange_.take(interpreter, thread);
    interpreter.tell_of_failures(host_);

    LoopFinder finder(interpreter, others);
    if (!unwinder_->unwind(sample, chain, &finder)) return false;
    if (chain.method != PERFPLUG_BY_CFI) return true;
    const std::vector<LoopCall> calls = finder.calls_in(host_, chain, unwinder_->walker());
    const NamedFrames none, &named = taken ? *taken : none;
    const bool is_fair = named.is_fair && is_of_running_time(sample);
    if (!RunMerge(host_, interpreter.mapped().file->runtime, calls, named, is_fair, chain).merge())
        interpreter.doubt(thread.tid);
    return true;
}

bool LiveUnwinder::unwind(const perfplug_sample& sample, perfplug_chain& chain) {
    LiveProcess* process = processes_.find(sample.thread->pid);
    const auto interpreter = process ? exchange_.interpreter_of(sample.thread->pid) : nullptr;
    if (!process || (!interpreter && !process->jit() && !process->has_frame_readers())) {
        unwinder_->unwind(sample, chain);
        return false;
    }
    // The kernel's chain is judged by its names where it is joined, but a runtime's are better.
    const bool names_last = process->has_frame_readers();
    if (process->jit() && !names_last) process->jit()->name_frames(sample, chain);
    const bool was_walked = interpreter ? unwind_interpreted(sample, chain, *process, *interpreter)
                                        : unwinder_->unwind(sample, chain, process);
    if (process->jit() && names_last &&
        (!was_walked || chain.joined_at || chain.method != PERFPLUG_BY_CFI))
        process->jit()->name_frames(sample, chain);
    return was_walked;
}

} // namespace perfplug::record
