// SPDX-License-Identifier: MIT
#include "host/process/threads.h"

#include "common/plugin/linked-files.h"
#include "common/symbols/perf-maps.h"
#include "common/symbols/running-process.h"
#include "host/process/remapped-text.h"

namespace perfplug {
namespace {

// Memory with no file behind it, as the kernel names it.
bool is_anonymous(std::string_view path) {
    constexpr std::string_view prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[stack",
                                             "/SYSV",  "[heap]",    "[anon:"};
    return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

// Memory that has a file's name only so that it can be mapped twice: to write, and to run.
bool is_shared_memory(std::string_view path) {
    constexpr std::string_view prefixes[] = {"/memfd:", "/dev/ashmem", "[anon_shmem:"};
    return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); }) ||
           (path.starts_with("/dev/shm/") && without_deleted_suffix(path) != path);
}

// A file of hugetlbfs, which only its usual names give away.
bool is_huge_page_file(std::string_view path) {
    return path.find("/hugepages") != path.npos || path.find("hugetlbfs") != path.npos;
}

// `perf inject --jit` makes up a generation for its files, and no process has mapped them.
FileStamp stamp_of(const MapRecord& record) {
    return is_jitted_file(record.path) ? FileStamp()
                                       : FileStamp{record.inode, record.inode_generation};
}

// The idle threads of all processors have this one. A sample may give it any pid.
constexpr int32_t idle_tid = 0;

} // namespace

Threads::Threads(Workspace& workspace) : workspace_(workspace) {
    on_comm({.pid = 0, .tid = idle_tid, .name = "swapper"});
}

const perfplug_thread* Threads::identity(int32_t pid, int32_t tid, std::string_view comm) {
    const std::string name(comm);
    const perfplug_thread*& thread = identities_[std::tuple(pid, tid, name)];
    if (!thread)
        thread = &arena_.make(perfplug_thread{sizeof(perfplug_thread), workspace_.next_thread_id++,
                                              pid, tid, arena_.copy(name.c_str())});
    return thread;
}

void Threads::forget_identities() {
    std::vector<std::tuple<Task*, int32_t, int32_t, std::string>> kept;
    for (auto& [tid, task] : by_tid_)
        kept.emplace_back(&task, task.thread->pid, tid, task.thread->comm);
    identities_.clear();
    arena_.clear();
    workspace_.next_thread_id = 0;
    for (const auto& [task, pid, tid, comm] : kept) {
        task->thread = identity(pid, tid, comm);
        task->space->renumber(workspace_.space_ids);
    }
}

void Threads::add_files_in_use(HashSet<const perfplug_module*>& modules) const {
    for (const auto& [tid, task] : by_tid_)
        for (const LoadedFile* file = task.space->loaded_files(); file && !task.exit_number;
             file = file->earlier)
            modules.insert(file->module);
}

Task& Threads::find_or_add(int32_t pid, int32_t tid) {
    last_ = nullptr;
    if (const auto known = by_tid_.find(tid); known != by_tid_.end())
        if (pid == -1 || pid == known->second.thread->pid) return known->second;

    const bool is_leader = pid == tid || pid == -1;
    auto space = is_leader ? std::make_shared<AddressSpace>(&workspace_.memory)
                           : find_or_add(pid, pid).space;
    if (is_leader) space->start_process(tid);
    Task& task = by_tid_[tid];
    // A thread whose process was unknown keeps its name; a tid in another process was reused.
    task.is_named = task.is_named && (task.thread->pid == -1 || tid == idle_tid);
    task.thread = identity(pid, tid, task.is_named ? task.thread->comm : fmt::format(":{}", tid));
    task.space = std::move(space);
    task.exit_number = 0;
    return task;
}

void Threads::on_comm(const CommRecord& record) {
    Task& task = find(record.pid, record.tid);
    if (!task.is_named || task.thread->comm != record.name)
        task.thread = identity(task.thread->pid, record.tid, record.name);
    task.is_named = true;
    task.exit_number = 0; // a thread that calls execve() takes over its dead leader's tid
    if (record.is_exec) task.space->begin_exec(workspace_.space_ids);
}

void Threads::on_fork(const TaskRecord& record, uint16_t misc) {
    const Task parent = find(record.parent_pid, record.parent_tid);
    by_tid_.erase(record.tid);
    Task& child = find_or_add(record.pid, record.tid);
    if (parent.is_named) child.thread = identity(record.pid, record.tid, parent.thread->comm);
    child.is_named = parent.is_named;
    // perf sets FORK_EXEC for a process that was running already, and lists its maps next.
    if (record.pid != record.parent_pid && !(misc & PERF_RECORD_MISC_FORK_EXEC))
        child.space->inherit(*parent.space, workspace_.space_ids);
}

// A thread is still sampled for a while after its exit, so it is forgotten only much later.
void Threads::on_exit(const TaskRecord& record) {
    constexpr size_t exits_remembered = 4096;
    find(record.pid, record.tid).exit_number = ++exit_count_;
    exits_.push_back({record.tid, exit_count_});
    // Twice, because a leader may have to queue again.
    for (int i = 0; i < 2 && exits_.size() > exits_remembered; ++i) forget_oldest_exit();
}

void Threads::forget_oldest_exit() {
    const Exit oldest = exits_.front();
    exits_.pop_front();
    const auto found = by_tid_.find(oldest.tid);
    if (found == by_tid_.end() || found->second.exit_number != oldest.number) return;
    const Task& task = found->second;
    if (task.thread->pid == oldest.tid && task.space.use_count() > 1) {
        exits_.push_back(oldest); // new threads find their process through its leader
    } else {
        by_tid_.erase(found);
        last_ = nullptr;
    }
}

// A memfd may also hold a program or a library, which a build id or its bytes give away.
bool Threads::is_jit_memory(const MapRecord& record, const AddressSpace& space) {
    if (!record.is_executable) return false;
    if (is_anonymous(record.path)) return true;
    if (!is_shared_memory(record.path) || !record.build_id.empty()) return false;
    if (const Module* program = space.program();
        program ? program->path == record.path : space.is_in_exec())
        return false;
    if (!record.inode) return true;
    // A JIT maps its one file again and again, and each look costs as much as all its mappings.
    const auto [entry, is_new] = holds_elf_.try_emplace(record.inode);
    if (is_new) {
        const std::string file =
            mapped_file_path(record.pid, std::string(record.path), {record.inode});
        entry->second = !file.empty() && has_elf_magic(file);
    }
    return !entry->second;
}

Mapping Threads::mapping_for(const MapRecord& record, const AddressSpace& space) {
    Mapping mapping{.start = record.start,
                    .end = record.start + record.size,
                    .offset = record.offset,
                    .is_executable = record.is_executable};
    const bool is_jit = is_jit_memory(record, space);
    if (is_jit || is_anonymous(record.path)) mapping.offset = record.start;
    if (record.path == "[vdso]") mapping.offset = 0;
    mapping.module = is_jit
                         ? &workspace_.modules.jit_code(perf_map_name(record.pid), space.lineage())
                         : &workspace_.modules.file(PERFPLUG_MODULE_USER, record.path,
                                                    record.build_id, stamp_of(record));
    mapping.module->start = record.start;
    mapping.module->has_code |= record.is_executable;
    mapping.module->note_user(record.pid);
    return mapping;
}

void Threads::on_map(const MapRecord& record) {
    AddressSpace& space = *find(record.pid, record.tid).space;
    const Mapping mapping = mapping_for(record, space);
    std::vector<Mapping> remapped;
    if (is_anonymous(record.path) || mapping.module->kind == PERFPLUG_MODULE_JIT ||
        is_huge_page_file(record.path))
        remapped = text_under(mapping, space, [&] {
            return !find_perf_map(record.pid, workspace_.search.places).empty();
        });
    else if (const std::optional<Mapping> text = text_before(mapping, space))
        remapped = {*text};

    space.map(mapping, workspace_.space_ids);
    for (const Mapping& text : remapped) {
        space.map(text, workspace_.space_ids);
        workspace_.messages.say(
            PERFPLUG_DEBUG,
            fmt::format("{}: its code was remapped to other memory, and keeps its names",
                        text.module->path));
    }
}

} // namespace perfplug
