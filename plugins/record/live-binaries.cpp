// SPDX-License-Identifier: MIT
#include "plugins/record/live-binaries.h"

#include <sys/resource.h>

#include "common/perf-data/features.h"
#include "common/symbols/file-search.h"
#include "common/symbols/perf-config.h"
#include "common/symbols/running-kernel.h"
#include "common/symbols/running-process.h"
#include "plugins/record/child-process.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// The command has been forked by now, and keeps the limit that the user set.
size_t spare_descriptors() {
    constexpr uint64_t most_wanted = 4096;
    return std::min(raise_limit(RLIMIT_NOFILE) / 2, most_wanted);
}

// A recording has room for 20 bytes of it.
std::string as_recorded(const std::string& build_id) {
    return build_id.substr(0, 2 * max_build_id_size);
}

} // namespace

LiveBinaries::LiveBinaries(Host host, bool fills_cache)
    : host_(host),
      fills_cache_(fills_cache),
      cache_(host.option("buildid-dir") ? host.option("buildid-dir") : build_id_cache_folder()),
      most_held_(spare_descriptors()) {}

void LiveBinaries::on_fork(const TaskRecord& fork) {
    if (fork.pid != fork.parent_pid) parents_[fork.pid] = fork.parent_pid;
}

// Only the first is sure to be the mapped file, and it takes privileges. Those outside the
// process's own root need a build id or an inode to vouch for them.
std::vector<std::string> LiveBinaries::places_of(const MapRecord& map) const {
    constexpr int most_ancestors = 8;
    // The main thread may have exited, and so may the one that made the map.
    const int32_t task = map.tid != map.pid && !has_exited(map.tid) ? map.tid : map.pid;
    std::vector<std::string> places = {
        fmt::format("/proc/{}/map_files/{:x}-{:x}", task, map.start, map.start + map.size),
        path_in_process(task, std::string(map.path))};
    // A deleted program is within reach without privileges too.
    if (map.inode && without_deleted_suffix(map.path) != map.path)
        places.push_back(
            mapped_file_path(task, std::string(map.path), {map.inode, map.inode_generation}));
    if (map.build_id.empty()) return places;
    places.push_back(fmt::format("/proc/{}/exe", task));
    places.emplace_back(map.path);
    // A short process has ended by now, but what started it may still be in its container.
    auto parent = parents_.find(map.pid);
    for (int i = 0; i < most_ancestors && parent != parents_.end(); ++i) {
        places.push_back(path_in_process(parent->second, std::string(map.path)));
        parent = parents_.find(parent->second);
    }
    return places;
}

LiveBinaries::OpenFile LiveBinaries::on_map(const MapRecord& map) {
    Held* held = is_path(map.path) ? find_or_open(map) : nullptr;
    if (!held) return nullptr;
    if (!held->first_user) held->first_user = map.pid;
    held->latest_user = map.pid;
    held->is_recent = true;
    return held->file;
}

LiveBinaries::Held* LiveBinaries::find_or_open(const MapRecord& map) {
    const std::string path(map.path);
    if (!map.build_id.empty()) {
        ids_by_path_[path].insert(map.build_id);
        if (const auto held = held_.find({path, map.build_id}); held != held_.end())
            return &held->second;
    }
    for (const std::string& place : places_of(map)) try {
            FileDescriptor file = open_regular_file(place);
            const std::string id = ElfFile::open(path_of_descriptor(file.get()))->build_id();
            if (map.build_id.empty() || is_recorded_build_id(id, map.build_id))
                return &hold({path, map.build_id.empty() ? as_recorded(id) : map.build_id},
                             std::move(file));
        } catch (const Error&) {
            continue; // not there, not ours to read, or no ELF file
        }
    return nullptr;
}

LiveBinaries::Held& LiveBinaries::hold(const Identity& identity, FileDescriptor file) {
    ids_by_path_[identity.path].insert(identity.build_id);
    if (const auto held = held_.find(identity); held != held_.end()) return held->second;
    host_.offer_binary(identity.build_id, path_of_descriptor(file.get()));
    if (held_order_.size() == most_held_) {
        held_.erase(held_order_.front());
        held_order_.pop_front();
    }
    held_order_.push_back(identity);
    return held_[identity] = {std::make_shared<FileDescriptor>(std::move(file))};
}

void LiveBinaries::begin_next_file() {
    std::erase_if(held_order_, [&](const Identity& identity) {
        Held& held = held_.at(identity);
        const bool is_in_use = std::exchange(held.is_recent, false) ||
                               !has_exited(held.first_user) || !has_exited(held.latest_user);
        return !is_in_use && held_.erase(identity);
    });
    ids_by_path_.clear();
    for (const Identity& identity : held_order_)
        ids_by_path_[identity.path].insert(identity.build_id);
    is_sampled_ = IdTable<uint8_t>();
    listed_.clear();
    is_kernel_sampled_ = false;
}

void LiveBinaries::on_frame(const perfplug_frame& frame) {
    const perfplug_module* module = frame.module;
    if (!module) return;
    if (std::exchange(is_sampled_[module->id], true)) return;
    if (module->kind == PERFPLUG_MODULE_KERNEL || module->kind == PERFPLUG_MODULE_KERNEL_MODULE)
        is_kernel_sampled_ = true;
    else if (module->name == std::string_view("[vdso]") && module->start > UINT32_MAX)
        keep_vdso(); // a 32-bit process has another than ours
    else if (module->kind == PERFPLUG_MODULE_USER)
        keep_file(*module);
}

void LiveBinaries::keep_file(const perfplug_module& module) {
    const auto known = ids_by_path_.find(module.name);
    if (known == ids_by_path_.end()) return;
    const bool is_clear = *module.build_id || known->second.size() == 1;
    const Identity identity{module.name,
                            *module.build_id ? module.build_id : *known->second.begin()};
    const auto held = held_.find(identity);
    const OpenFile file = held == held_.end() ? nullptr : held->second.file;
    if (file) held->second.is_recent = true;
    const bool has_id = is_clear && !identity.build_id.empty();
    if (has_id && !listed_.emplace(identity, PERF_RECORD_MISC_USER).second) return;
    const CacheKey key{cache_, identity.path, identity.build_id, "elf"};
    if (!file || (has_id && is_cached(key))) return;
    if (has_id) start_caching(key, [=] { cache_file(key, path_of_descriptor(file->get())); });
}

void LiveBinaries::keep_kernel() {
    const CacheKey key{cache_, "[kernel.kallsyms]", as_recorded(running_kernel_build_id()),
                       "kallsyms"};
    if (key.build_id.empty() ||
        !listed_.emplace(Identity{key.path, key.build_id}, PERF_RECORD_MISC_KERNEL).second)
        return;
    start_caching(key, [=] {
        const std::string text = text_of_file("/proc/kallsyms");
        // To a user who may not see them, all addresses are 0.
        const std::string_view last = std::string_view(text).substr(
            text.size() < 2 ? 0 : text.rfind('\n', text.size() - 2) + 1);
        if (last.find_first_not_of('0') < last.find(' ')) cache_bytes(key, bytes_of(text));
    });
}

void LiveBinaries::keep_vdso() {
    const std::optional<ElfFile> vdso = own_vdso();
    const CacheKey key{cache_, "[vdso]", vdso ? as_recorded((*vdso)->build_id()) : "", "vdso"};
    if (key.build_id.empty() ||
        !listed_.emplace(Identity{key.path, key.build_id}, PERF_RECORD_MISC_USER).second)
        return;
    size_t size = 0;
    const char* start = elf_rawfile((*vdso)->handle(), &size);
    start_caching(key,
                  [key, image = std::string(start, size)] { cache_bytes(key, bytes_of(image)); });
}

// On other threads, because samples would be lost while a large file is copied.
void LiveBinaries::start_caching(const CacheKey& key, std::function<void()> work) {
    if (!fills_cache_ || is_cached(key)) return;
    const auto is_done = [](const std::future<void>& job) {
        return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    while (!jobs_.empty() && is_done(jobs_.front())) finish_oldest_job();
    jobs_.push_back(std::async(std::launch::async, std::move(work)));
}

void LiveBinaries::finish_oldest_job() {
    try {
        jobs_.front().get();
    } catch (const Error& error) {
        if (!std::exchange(has_cache_failed_, true))
            host_.say(PERFPLUG_WARNING,
                      "could not add to perf's build-id cache: {}. Binaries that change or go will "
                      "lose their names; set PERF_BUILDID_DIR to another folder, or give -N",
                      error.what());
    }
    jobs_.pop_front();
}

// The header has one build id for a path. Where there were several, the maps have to tell.
std::vector<std::vector<uint8_t>> LiveBinaries::build_id_records() const {
    std::vector<std::vector<uint8_t>> records;
    for (const auto& [identity, mode] : listed_) {
        const auto ids = ids_by_path_.find(identity.path);
        if (ids == ids_by_path_.end() || ids->second.size() == 1)
            records.push_back(encode_build_id({.path = identity.path, .hex = identity.build_id},
                                              mode, std::endian::native));
    }
    return records;
}

void LiveBinaries::finish() {
    if (is_kernel_sampled_) keep_kernel(); // only now, for listing its symbols takes a while
    while (!jobs_.empty()) finish_oldest_job();
}

} // namespace perfplug::record
