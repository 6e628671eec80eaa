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

Threads::Threads(Frames& frames, SpaceIds& space_ids, uint32_t& next_id)
    : frames_(frames), space_ids_(space_ids), next_id_(next_id) {
    on_comm({.pid = 0, .tid = 0, .name = "swapper"});
}

const perfplug_thread* Threads::identity(int32_t pid, int32_t tid, std::string_view comm) {
    const std::string name(comm);
    const perfplug_thread*& thread = identities_[std::tuple(pid, tid, name)];
    if (!thread)
        thread = &arena_.make(perfplug_thread{sizeof(perfplug_thread), next_id_++, pid, tid,
                                              arena_.copy(name.c_str())});
    return thread;
}

Task& Threads::find_or_add(int32_t pid, int32_t tid) {
    last_ = nullptr;
    if (const auto known = by_tid_.find(tid); known != by_tid_.end())
        if (pid == -1 || pid == known->second.thread->pid) return known->second;

    const bool is_leader = pid == tid || pid == -1;
    auto space = is_leader ? std::make_shared<AddressSpace>() : find_or_add(pid, pid).space;
    Task& task = by_tid_[tid];
    // A thread whose process was unknown keeps its name; a tid in another process was reused.
    task.is_named = task.is_named && task.thread->pid == -1;
    task.thread = identity(pid, tid, task.is_named ? task.thread->comm : fmt::format(":{}", tid));
    task.space = std::move(space);
    return task;
}

void Threads::on_comm(const CommRecord& record) {
    Task& task = find(record.pid, record.tid);
    if (!task.is_named || task.thread->comm != record.name)
        task.thread = identity(task.thread->pid, record.tid, record.name);
    task.is_named = true;
    if (record.is_exec) task.space->begin_exec(space_ids_);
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

void Threads::on_map(const MapRecord& record) {
    Mapping mapping{.start = record.start,
                    .end = record.start + record.size,
                    .offset = record.offset,
                    .is_executable = record.is_executable};
    const bool anonymous = is_anonymous(record.path);
    if (anonymous) mapping.offset = record.start;
    if (record.path == "[vdso]") mapping.offset = 0;
    mapping.module =
        anonymous && record.is_executable
            ? &frames_.module(PERFPLUG_MODULE_JIT, fmt::format("/tmp/perf-{}.map", record.pid), "")
            : &frames_.module(PERFPLUG_MODULE_USER, record.path, record.build_id);
    mapping.module->start = record.start;
    find(record.pid, record.tid).space->map(mapping, space_ids_);
}

} // namespace perfplug
