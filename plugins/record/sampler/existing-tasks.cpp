// SPDX-License-Identifier: MIT
#include <map>
#include <set>

#include "common/elf/elf-file.h"
#include "common/symbols/running-process.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {
namespace {

class TaskDescriber {
public:
    TaskDescriber(RecordMaker& maker, ByteBuilder& stream) : maker_(maker), stream_(stream) {}

    // A main thread that has exited has no mappings, but any other thread has them all.
    void describe(const ExistingTask& task) {
        describe_thread(task.pid, task.pid);
        describe_thread(task.pid, task.tid);
        if (!mapped_.contains(task.pid) && describe_maps(task)) mapped_.insert(task.pid);
    }

private:
    void describe_thread(int32_t pid, int32_t tid) {
        if (!named_.insert(tid).second) return;
        std::string name = text_of_file(fmt::format("/proc/{}/task/{}/comm", pid, tid));
        if (name.empty()) return;
        name.pop_back();
        const int32_t parent = pid == tid ? std::max(status_number(pid, "PPid"), 0) : pid;
        stream_.append(maker_.fork({pid, parent, tid, parent}));
        stream_.append(maker_.comm({pid, tid}, name));
    }

    bool describe_maps(const ExistingTask& task) {
        std::string maps = text_of_file(fmt::format("/proc/{}/task/{}/maps", task.pid, task.tid));
        for (const MapsLine& line : parse_maps(maps)) {
            if (line.permissions.find('x') == std::string_view::npos) continue;
            MapRecord map{.pid = task.pid,
                          .tid = task.tid,
                          .start = line.start,
                          .size = line.end - line.start,
                          .offset = line.offset,
                          .path = line.path.empty() ? "//anon" : line.path,
                          .build_id = {},
                          .inode = line.inode};
            if (map.inode) map.build_id = build_id_of(map, line.device);
            stream_.append(maker_.map(map, PERF_RECORD_MISC_USER));
        }
        return !maps.empty();
    }

    const std::string& build_id_of(const MapRecord& map, std::string_view device) {
        const auto [known, is_new] = build_ids_.try_emplace({std::string(device), map.inode});
        if (!is_new) return known->second;
        try {
            const std::string file = mapped_file_path(map.tid, std::string(map.path), {map.inode});
            known->second = ElfFile::open(file)->build_id();
        } catch (const Error&) {
            // It is gone, not ours to read, or no ELF file.
        }
        return known->second;
    }

    RecordMaker& maker_;
    ByteBuilder& stream_;
    std::set<int32_t> named_, mapped_;
    std::map<std::pair<std::string, uint64_t>, std::string> build_ids_; // by device and inode
};

} // namespace

void describe_tasks(const std::vector<ExistingTask>& tasks, RecordMaker& maker,
                    ByteBuilder& stream) {
    TaskDescriber describer(maker, stream);
    for (const ExistingTask& task : tasks) describer.describe(task);
}

} // namespace perfplug::record
