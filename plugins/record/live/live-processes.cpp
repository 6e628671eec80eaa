// SPDX-License-Identifier: MIT
#include "plugins/record/live/live-processes.h"

#include <csignal>

#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// Null for nearly every file.
std::shared_ptr<const RuntimeFile> runtime_file(const FileDescriptor& file,
                                                std::string_view path) try {
    ElfFile elf = ElfFile::open(file, std::string(path));
    for (const Runtime* runtime : all_runtimes())
        if ((runtime->is_read() || runtime->hides_its_frames() || !runtime->record_flags.empty()) &&
            runtime->is_in(elf.view()))
            return std::make_shared<RuntimeFile>(RuntimeFile{*runtime, std::move(elf)});
    return nullptr;
} catch (const Error&) {
    return nullptr; // the host says what is wrong with it
}

// A map starts at a page, which may be before its segment does.
std::optional<uint64_t> bias_of(const ElfView& elf, const MapRecord& map) {
    for (const GElf_Phdr& segment : elf.segments())
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            segment.p_offset < map.offset + map.size &&
            map.offset < segment.p_offset + segment.p_filesz)
            return map.start - map.offset + segment.p_offset - segment.p_vaddr;
    return std::nullopt;
}

} // namespace

LiveProcesses::LiveProcesses(Host host, const perfplug_recording& recording, const Request& request,
                             FrameExchange& exchange)
    : host_(host),
      exchange_(exchange),
      jits_(host, recording, request.start_time, request.targets.empty() ? request.start_time : 0) {
}

LiveProcess& LiveProcesses::process(int32_t pid) {
    std::shared_ptr<LiveProcess>& process = processes_[pid];
    if (!process) process = std::make_shared<LiveProcess>(host_, pid);
    return *process;
}

void LiveProcesses::add(int32_t pid, const MappedRuntime& mapped) {
    process(pid).add(mapped);
    if (mapped.file->runtime.read_interpreter) exchange_.watch(pid, mapped);
}

void LiveProcesses::forget(int32_t pid) {
    retire(pid);
    exchange_.forget(pid);
}

LiveProcess* LiveProcesses::find(int32_t pid) const {
    const auto found = processes_.find(pid);
    return found == processes_.end() ? nullptr : found->second.get();
}

void LiveProcesses::on_map(const MapRecord& map,
                           const std::shared_ptr<const FileDescriptor>& file) {
    if (JitProcesses::concerns(map)) jits_.on_map(map, process(map.pid).jit());
    if (!file) return;
    const auto [entry, is_new] = files_.try_emplace(file.get());
    if (is_new) entry->second = {file, runtime_file(*file, map.path)};
    const std::shared_ptr<const RuntimeFile>& found = entry->second.runtime;
    if (const auto bias = found ? bias_of(found->elf.view(), map) : std::nullopt)
        add(map.pid, {found, *bias});
}

void LiveProcesses::on_fork(const TaskRecord& fork) {
    if (fork.pid == fork.parent_pid) return;
    LiveProcess* parent = find(fork.parent_pid);
    if (!parent) return forget(fork.pid);
    retire(fork.pid); // the exchange has heard of the fork first, and keeps what it found
    for (const MappedRuntime& mapped : parent->runtimes()) add(fork.pid, mapped);
    if (parent->jit()) process(fork.pid).jit() = jits_.fork(parent->jit(), fork.pid, time_);
}

void LiveProcesses::on_exit(const TaskRecord& exit) {
    exchange_.forget_thread(exit.pid, exit.tid);
    if (exit.tid == exit.pid && find(exit.pid)) without_main_thread_.insert(exit.pid);
}

// An exit's record doesn't say whether that thread was the last, and may be lost. So we look, and
// then wait until the records have passed the time at which we did.
void LiveProcesses::on_time(uint64_t record_time) {
    constexpr uint64_t interval = 100'000'000, interval_per_process = 200'000;
    if (!record_time || (time_ = jits_.monotonic(record_time)) < next_sweep_) return;
    for (const int32_t pid : std::exchange(gone_, {})) forget(pid);
    for (const auto& [pid, process] : processes_)
        if (without_main_thread_.contains(pid) ? has_exited(pid)
                                               : kill(pid, 0) != 0 && errno == ESRCH)
            gone_.insert(pid);
    absl::erase_if(files_, [](const auto& examined) { return examined.second.file.expired(); });
    next_sweep_ = monotonic_now() + interval + processes_.size() * interval_per_process;
}

void LiveProcesses::retire(int32_t pid) {
    const auto entry = processes_.extract(pid);
    if (!entry) return;
    without_main_thread_.erase(pid);
    gone_.erase(pid);
    if (entry.mapped()->jit()) jits_.retire(entry.mapped()->jit());
    clean_up_after(pid, *entry.mapped());
}

void LiveProcesses::clean_up_after(int32_t pid, LiveProcess& process) const {
    const auto is_flagged = [&](const MappedRuntime& mapped) {
        return flagged_.contains(&mapped.file->runtime);
    };
    if (process.jit() && std::ranges::any_of(process.runtimes(), is_flagged) && has_exited(pid))
        process.jit()->files().remove_all();
}

JitMapTexts LiveProcesses::take_late_names() {
    for (const auto& [pid, process] : processes_)
        if (process->jit()) jits_.retire(process->jit());
    return jits_.take_late_names();
}

void LiveProcesses::clean_up() {
    for (const auto& [pid, process] : processes_) clean_up_after(pid, *process);
}

} // namespace perfplug::record
