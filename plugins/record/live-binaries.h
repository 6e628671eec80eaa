// SPDX-License-Identifier: MIT
#pragma once

#include <deque>
#include <future>
#include <map>
#include <memory>
#include <set>

#include "common/base/file.h"
#include "common/base/id-table.h"
#include "common/perf-data/records.h"
#include "common/plugin/host.h"
#include "plugins/record/build-id-cache.h"

namespace perfplug::record {

// Opens each binary as it is mapped, which may be the last chance: it can be in a container,
// deleted, or about to be rebuilt. Those that turn up in stacks go to perf's build-id cache.
class LiveBinaries {
public:
    LiveBinaries(Host host, bool fills_cache);

    using OpenFile = std::shared_ptr<const FileDescriptor>;

    // Gives the mapped file, the same for each map of it, or null.
    OpenFile on_map(const MapRecord& map);
    void on_fork(const TaskRecord& fork);
    void on_exit(const TaskRecord& exit) { parents_.erase(exit.tid); }
    void on_frame(const perfplug_frame& frame);
    // After finish(), in a series of files. An open binary keeps its room on disk, deleted or not.
    void begin_next_file();

    // Waits for the cache.
    void finish();
    // BUILD_ID records for the binaries in stacks, after finish().
    std::vector<std::vector<uint8_t>> build_id_records() const;

private:
    struct Identity {
        std::string path, build_id;
        auto operator<=>(const Identity&) const = default;
    };

    struct Held {
        OpenFile file;
        int32_t first_user = 0, latest_user = 0;
        bool is_recent = true; // it was mapped or sampled during this file
    };

    std::vector<std::string> places_of(const MapRecord& map) const;
    Held* find_or_open(const MapRecord& map);
    Held& hold(const Identity& identity, FileDescriptor file);
    void keep_file(const perfplug_module& module);
    void keep_kernel();
    void keep_vdso();
    void start_caching(const CacheKey& key, std::function<void()> work);
    void finish_oldest_job();

    Host host_;
    bool fills_cache_;
    std::string cache_; // its folder
    size_t most_held_;
    std::map<int32_t, int32_t> parents_;
    std::map<std::string, std::set<std::string>> ids_by_path_;
    std::map<Identity, Held> held_;
    std::deque<Identity> held_order_;
    IdTable<uint8_t> is_sampled_;         // by module id
    std::map<Identity, uint16_t> listed_; // with PERF_RECORD_MISC_USER or _KERNEL
    std::deque<std::future<void>> jobs_;
    bool is_kernel_sampled_ = false, has_cache_failed_ = false;
};

} // namespace perfplug::record
