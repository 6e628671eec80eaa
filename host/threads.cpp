// SPDX-License-Identifier: MIT
#include "host/threads.h"

namespace perfplug {
namespace {

// Memory with no file behind it, as the kernel names it.
bool is_anonymous(std::string_view path) {
    constexpr std::string_view prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[stack",
                                             "/SYSV",  "[heap]",    "[anon:"};
    return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

} // namespace

Threads::Threads(Run& run) : run_(run) {
    on_comm({.pid = 0, .tid = 0, .name = "swapper"});
}

const perfplug_thread* Threads::identity(int32_t pid, int32_t tid, std::string_view comm) {
    const std::string name(comm);
    const perfplug_thread*& thread = identities_[std::tuple(pid, tid, name)];
    if (!thread)
        thread = &arena_.make(perfplug_thread{sizeof(perfplug_thread), run_.next_thread_id++, pid,
                                              tid, arena_.copy(name.c_str())});
    return thread;
}

Task& Threads::find_or_add(int32_t pid, int32_t tid) {
    last_ = nullptr;
    if (const auto known = by_tid_.find(tid); known != by_tid_.end())
        if (pid == -1 || pid == known->second.thread->pid) return known->second;

    const bool is_leader = pid == tid || pid == -1;
    auto space =
        is_leader ? std::make_shared<AddressSpace>(run_.memory) : find_or_add(pid, pid).space;
    Task& task = by_tid_[tid];
    // A thread whose process was unknown keeps its name; a tid in another process was reused.
    task.is_named = task.is_named && task.thread->pid == -1;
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
    if (record.is_exec) task.space->begin_exec(run_.space_ids);
}

void Threads::on_fork(const TaskRecord& record, uint16_t misc) {
    const Task parent = find(record.parent_pid, record.parent_tid);
    by_tid_.erase(record.tid);
    Task& child = find_or_add(record.pid, record.tid);
    if (parent.is_named) child.thread = identity(record.pid, record.tid, parent.thread->comm);
    child.is_named = parent.is_named;
    // perf sets FORK_EXEC for a process that was running already, and lists its maps next.
    if (record.pid != record.parent_pid && !(misc & PERF_RECORD_MISC_FORK_EXEC))
        *child.space = *parent.space;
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

void Threads::on_map(const MapRecord& record) {
    Mapping mapping{.start = record.start,
                    .end = record.start + record.size,
                    .offset = record.offset,
                    .is_executable = record.is_executable};
    const bool anonymous = is_anonymous(record.path);
    if (anonymous) mapping.offset = record.start;
    if (record.path == "[vdso]") mapping.offset = 0;
    mapping.module = anonymous && record.is_executable
                         ? &run_.frames.module(PERFPLUG_MODULE_JIT,
                                               fmt::format("/tmp/perf-{}.map", record.pid), "")
                         : &run_.frames.module(PERFPLUG_MODULE_USER, record.path, record.build_id);
    mapping.module->start = record.start;
    find(record.pid, record.tid).space->map(mapping, run_.space_ids);
}

} // namespace perfplug
