// SPDX-License-Identifier: MIT
#include "plugins/record/live/live-processes.h"

namespace perfplug::record {
namespace {

// Null for nearly every file.
std::shared_ptr<const RuntimeFile> runtime_file(const FileDescriptor& file,
                                                std::string_view path) try {
    ElfFile elf = ElfFile::open(file, std::string(path));
    for (const Runtime* runtime : all_runtimes())
        if ((runtime->read_frames || runtime->read_interpreter) && runtime->is_in(elf.view()))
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

void LiveProcesses::add(int32_t pid, const MappedRuntime& mapped) {
    std::shared_ptr<LiveProcess>& process = processes_[pid];
    if (!process) process = std::make_shared<LiveProcess>(host_, pid);
    process->add(mapped);
    if (mapped.file->runtime.read_interpreter) exchange_.watch(pid, mapped);
}

void LiveProcesses::forget(int32_t pid) {
    processes_.erase(pid);
    exchange_.forget(pid);
}

LiveProcess* LiveProcesses::find(int32_t pid) const {
    const auto found = processes_.find(pid);
    return found == processes_.end() ? nullptr : found->second.get();
}

void LiveProcesses::on_map(const MapRecord& map,
                           const std::shared_ptr<const FileDescriptor>& file) {
    if (!file) return;
    const auto [entry, is_new] = files_.try_emplace(file.get());
    if (is_new) entry->second = {file, runtime_file(*file, map.path)};
    const std::shared_ptr<const RuntimeFile>& found = entry->second.runtime;
    if (const auto bias = found ? bias_of(found->elf.view(), map) : std::nullopt)
        add(map.pid, {found, *bias});
}

void LiveProcesses::on_fork(const TaskRecord& fork) {
    if (fork.pid == fork.parent_pid) return;
    const LiveProcess* parent = find(fork.parent_pid);
    if (!parent) return forget(fork.pid);
    processes_.erase(fork.pid); // the exchange has heard of the fork first, and keeps what it found
    for (const MappedRuntime& mapped : parent->runtimes()) add(fork.pid, mapped);
}

} // namespace perfplug::record
