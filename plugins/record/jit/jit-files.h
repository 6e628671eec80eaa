// SPDX-License-Identifier: MIT
// Finds a process's perf map and jitdumps, in a container too, and keeps them open.
#pragma once

#include "plugins/record/jit/code-list.h"

namespace perfplug::record {

class JitFiles {
public:
    struct File {
        std::string path; // as the process has it
        // A container's folder stays readable through this when the container has gone.
        std::shared_ptr<const FileDescriptor> folder{};
        std::unique_ptr<CodeList> list{}; // null until it is found
        bool is_refused = false;
    };

    // A map that was last written before `oldest` is that of an earlier process with the same id.
    JitFiles(Host host, GrowthWatch& watch, int32_t pid, time_t oldest, const JitFiles* parent);

    // Each looks while the process is likely to live.
    void look_for_map();
    void add_dump(std::string_view path);

    // Reads what has been written up to this time, at least.
    void read_until(uint64_t time);
    // The map is first.
    std::span<const File> all() const { return files_; }
    bool has_any() const;
    void remove_all();

private:
    void locate();
    bool may_have_written(uid_t owner) const;
    void open_list(File& file);
    void read_on(File& file);

    Host host_;
    GrowthWatch& watch_;
    int32_t pid_;
    time_t oldest_;
    std::vector<File> files_;
    std::string users_; // its ids, for when it has gone
    bool is_located_ = false;
    uint64_t looked_at_ = 0, read_at_ = 0;
};

} // namespace perfplug::record
