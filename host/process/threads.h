// SPDX-License-Identifier: MIT
// The threads and processes of a recording, as they are at the current record.
#pragma once

#include <deque>
#include <memory>

#include "common/perf-data/records.h"
#include "host/process/workspace.h"

namespace perfplug {

struct Task {
    const perfplug_thread* thread = nullptr;
    std::shared_ptr<AddressSpace> space;
    bool is_named = false;
    uint64_t exit_number = 0; // 0 while it lives
};

class Threads {
public:
    explicit Threads(Workspace& workspace);

    // Lasts until the next call of any method.
    Task& find(int32_t pid, int32_t tid) {
        return is_last(pid, tid) ? *last_ : *(last_ = &find_or_add(pid, tid));
    }
    // Null unless the task is known, so it adds and replaces none.
    const Task* peek(int32_t pid, int32_t tid) {
        if (is_last(pid, tid)) return last_;
        const auto known = by_tid_.find(tid);
        if (known == by_tid_.end() || known->second.thread->pid != pid) return nullptr;
        return last_ = &known->second;
    }

    // Of the threads that have gone or been renamed. The others get new ids, as do all spaces.
    void forget_identities();
    // Adds the programs and libraries of the threads that still live.
    void add_files_in_use(HashSet<const perfplug_module*>& modules) const;

    void on_comm(const CommRecord& record);
    void on_fork(const TaskRecord& record, uint16_t misc);
    void on_exit(const TaskRecord& record);
    void on_map(const MapRecord& record);

private:
    struct Exit {
        int32_t tid;
        uint64_t number;
    };

    bool is_last(int32_t pid, int32_t tid) const {
        return last_ && last_->thread->tid == tid && last_->thread->pid == pid;
    }
    bool is_jit_memory(const MapRecord& record, const AddressSpace& space);
    Mapping mapping_for(const MapRecord& record, const AddressSpace& space);
    void forget_oldest_exit();
    Task& find_or_add(int32_t pid, int32_t tid);
    const perfplug_thread* identity(int32_t pid, int32_t tid, std::string_view comm);

    Workspace& workspace_;
    Arena arena_{workspace_.memory};
    HashMap<int32_t, Task> by_tid_;
    HashMap<std::tuple<int32_t, int32_t, std::string>, const perfplug_thread*> identities_;
    HashMap<uint64_t, bool> holds_elf_; // by the inode of shared memory
    std::deque<Exit> exits_;
    uint64_t exit_count_ = 0;
    Task* last_ = nullptr;
};

} // namespace perfplug
