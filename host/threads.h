// SPDX-License-Identifier: MIT
// The threads and processes of a recording, as they are at the current record.
#pragma once

#include <memory>

#include "common/perf-data/records.h"
#include "host/address-space.h"

namespace perfplug {

struct Task {
    const perfplug_thread* thread = nullptr;
    std::shared_ptr<AddressSpace> space;
    bool is_named = false;
};

class Threads {
public:
    // `next_id` goes on counting from one recording to the next.
    Threads(Frames& frames, SpaceIds& space_ids, uint32_t& next_id);

    // Lasts until the next call of any method.
    Task& find(int32_t pid, int32_t tid) {
        if (last_ && last_->thread->tid == tid && last_->thread->pid == pid) return *last_;
        return *(last_ = &find_or_add(pid, tid));
    }

    void on_comm(const CommRecord& record);
    void on_fork(const TaskRecord& record, uint16_t misc);
    void on_map(const MapRecord& record);

private:
    Task& find_or_add(int32_t pid, int32_t tid);
    const perfplug_thread* identity(int32_t pid, int32_t tid, std::string_view comm);

    Frames& frames_;
    SpaceIds& space_ids_;
    uint32_t& next_id_;
    Arena arena_;
    HashMap<int32_t, Task> by_tid_;
    HashMap<std::tuple<int32_t, int32_t, std::string>, const perfplug_thread*> identities_;
    Task* last_ = nullptr;
};

} // namespace perfplug
