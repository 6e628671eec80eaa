// SPDX-License-Identifier: MIT
#include "plugins/record/capture.h"

#include "common/symbols/perf-maps.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

constexpr std::endian our_order = std::endian::native; // the source runs on this machine

} // namespace

Capture::Capture(Host host, const Request& request, const perfplug_recording& recording,
                 OutputFile& output, std::optional<pid_t> workload, LiveProcesses& processes,
                 Source& source)
    : host_(host),
      request_(request),
      recording_(recording),
      output_(output),
      restater_(host),
      processes_(processes),
      binaries_(host, request.fills_cache),
      runtimes_(host),
      awaiting_exec_(workload) {
    start_file();
    if (request.follows_waits) wall_.emplace(host, request, copy_, source);
}

void Capture::start_file() {
    FILE* stream = output_.stream();
    copy_.emplace(host_, recording_, stream,
                  request_.output == "-" ? Writer::Format::pipe : format_for(stream));
}

void Capture::store_late_names() {
    jit_names_ = processes_.take_late_names();
    // Or readers would ask for a perf map of a runtime that needs none.
    JitMapTexts texts = jit_names_;
    for (const int32_t pid : runtimes_.partly_named()) texts.try_emplace(perf_map_name(pid));
    if (!texts.empty())
        copy_->headers().add_feature(FEATURE_JIT_NAMES, encode_jit_names(texts, our_order));
}

void Capture::complete_file() {
    store_late_names();
    binaries_.finish();
    for (const std::vector<uint8_t>& record : binaries_.build_id_records())
        copy_->writer().write(record);
    if (write_failure_.empty()) copy_->finish();
}

void Capture::switch_file_at(uint64_t time) {
    if (time < file_end_) return;
    const auto length =
        std::chrono::duration_cast<std::chrono::nanoseconds>(*request_.file_duration);
    if (!std::exchange(file_end_, time + length.count())) {
        first_time_ = time;
        return;
    }
    // A last file of a moment would leave no time to read the sleepers again.
    const std::chrono::nanoseconds elapsed(time - first_time_);
    if (wall_ && request_.duration && elapsed + length / 4 > *request_.duration) return;
    if (wall_) wall_->end_file(time);
    complete_file();
    output_.shelve();
    output_.claim();
    output_.publish();
    start_file();
    restater_.begin_file(*copy_);
    binaries_.begin_next_file();
    runtimes_.forget_processes();
}

void Capture::add(const perfplug_record& record) try {
    if (!write_failure_.empty()) return;
    latest_time_ = std::max(latest_time_, record.time);
    processes_.on_time(record.time);
    if (request_.file_duration && record.time) switch_file_at(record.time);
    if (record.type == PERF_RECORD_SAMPLE)
        add_sample(record);
    else if (take_note_of(record))
        copy_->add(record);
    if (request_.is_live && record.type == RECORD_FINISHED_ROUND &&
        std::fflush(output_.stream()) != 0)
        throw WriteFailed(errno);
} catch (const WriteFailed& failure) {
    write_failure_ = failure.what();
}

void Capture::add_sample(const perfplug_record& record) {
    if (wall_ && wall_->take_interrupt(record)) return;
    const Bytes repaired = copy_->repaired_sample(record);
    const perfplug_sample* sample = record.sample;
    if (sample && sample->stack) {
        // Nothing tells of the exit of a waker that is not recorded.
        const bool is_stranger =
            sample->event->name == wakeup_event_name && is_unsampled(*sample->stack);
        if (request_.file_duration && !is_stranger) restater_.before_sample(*sample, *copy_);
        take_note_of_stack(*sample);
    }
    if (sample && wall_ && wall_->is_for(*sample)) return wall_->add_sample(record, repaired);
    if (repaired.empty()) return;
    copy_->writer().write(repaired);
    if (!sample) return;
    ++(is_unsampled(*sample->stack) ? counts_.unsampled : counts_.written);
    counts_.trusted += is_trusted(*sample->stack);
}

void Capture::take_note_of_stack(const perfplug_sample& sample) {
    LiveProcess* process = processes_.find(sample.thread->pid);
    JitProcess* jit = process ? process->jit().get() : nullptr;
    for (const FrameId id : frames_of(*sample.stack)) {
        const perfplug_frame& frame = host_.frame(id);
        binaries_.on_frame(frame);
        if (jit) jit->note_if_unnamed(frame, sample.time);
    }
    if (process && !is_unsampled(*sample.stack)) runtimes_.on_sample(sample, *process);
}

// False if the file has no use for the record.
bool Capture::take_note_of(const perfplug_record& view) try {
    const Record record = record_in(data_of(view), our_order);
    Cursor body = record_body(record.data, our_order);
    if (request_.file_duration) restater_.take_note_of(record);
    if (wall_ && !wall_->take_note_of(view, record)) return false;
    switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: return take_note_of_map(record);
    case PERF_RECORD_COMM: take_note_of_comm(decode_comm(record, our_order)); return true;
    case PERF_RECORD_FORK: take_note_of_fork(decode_task(record, our_order)); return true;
    case PERF_RECORD_EXIT: take_note_of_exit(decode_task(record, our_order)); return true;
    case PERF_RECORD_LOST:
        body.skip(word_size); // the event's id
        counts_.lost_so_far += body.u64();
        awaiting_exec_.reset(); // that record may be among them
        return true;
    case PERF_RECORD_LOST_SAMPLES: counts_.lost_at_end += body.u64(); return true;
    default: return true;
    }
} catch (const OutOfBounds&) {
    return false; // the host has counted it
}

void Capture::take_note_of_comm(const CommRecord& comm) {
    if (!comm.is_exec) return;
    if (is_before_exec(comm.pid)) awaiting_exec_.reset();
    processes_.forget(comm.pid);
    awaiting_maps_[comm.pid] = comm.name;
}

void Capture::take_note_of_fork(const TaskRecord& fork) {
    binaries_.on_fork(fork);
    processes_.on_fork(fork);
    if (request_.targets.empty() && fork.pid != fork.parent_pid && fork.parent_pid != getpid())
        children_.insert(fork.pid);
}

// The kernel tells of an exit when it closes a task's events, which it also does at the exec of a
// privileged program. A process may outlive its main thread.
void Capture::take_note_of_exit(const TaskRecord& exit) {
    if (auto program = awaiting_maps_.extract(exit.tid))
        closed_programs_.insert(std::move(program.mapped()));
    binaries_.on_exit(exit);
    processes_.on_exit(exit);
    if (children_.contains(exit.tid) && has_exited(exit.pid)) children_.erase(exit.pid);
}

std::vector<int32_t> Capture::surviving_children() const {
    std::vector<int32_t> pids(children_.begin(), children_.end());
    std::erase_if(pids, has_exited);
    return pids;
}

bool Capture::has_late_names(int32_t pid) const {
    return jit_names_.contains(perf_map_name(pid));
}

// perf records the maps of data along with stack dumps, for its own unwinder.
bool Capture::take_note_of_map(const Record& record) {
    if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) return true;
    const MapRecord map = decode_map(record, our_order);
    if (is_before_exec(map.pid)) return false;
    awaiting_maps_.erase(map.pid);
    if (!map.is_executable) return request_.keeps_data_maps;
    processes_.on_map(map, binaries_.on_map(map));
    return true;
}

void Capture::finish(uint64_t end_time, const Losses& losses) {
    copy_->keep_losses(losses);
    try {
        if (wall_ && write_failure_.empty()) wall_->end_file(std::max(latest_time_, end_time));
        complete_file();
        if (request_.file_duration && write_failure_.empty()) output_.shelve();
    } catch (const WriteFailed& failure) {
        write_failure_ = failure.what();
    }
}

bool Capture::salvage() try {
    copy_->writer().finish_without_growing();
    return true;
} catch (const WriteFailed&) {
    return false;
}

} // namespace perfplug::record
