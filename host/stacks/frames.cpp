// SPDX-License-Identifier: MIT
#include "host/stacks/frames.h"

#include "common/plugin/host.h"

namespace perfplug {

void Module::note_user(int32_t pid) {
    constexpr size_t most_pids = 8;
    if (kind != PERFPLUG_MODULE_USER || binary || std::ranges::count(pids, pid)) return;
    // The first stays: it may be a server, whose children come and go.
    if (pids.size() == most_pids) pids.erase(pids.begin() + 1);
    pids.push_back(pid);
}

Module& Frames::new_module(perfplug_module_kind kind, std::string_view path,
                           std::string_view build_id) {
    Module& module = modules_.emplace_back();
    module.size = sizeof(perfplug_module);
    module.id = modules_.size() - 1;
    module.kind = kind;
    module.path = path;
    set_name(module, module.path);
    module.recorded_path = module.name;
    set_build_id(module, std::string(build_id));
    return module;
}

Module& Frames::module(perfplug_module_kind kind, std::string_view path, std::string_view build_id,
                       FileStamp stamp) {
    Module*& module = module_index_[ModuleKey(kind, path, build_id, stamp.inode)];
    // perf gives no generation for what was mapped before it started.
    if (!module || (stamp.generation && module->stamp.generation &&
                    stamp.generation != module->stamp.generation)) {
        module = &new_module(kind, path, build_id);
        module->stamp = stamp;
    }
    return *module;
}

Module& Frames::jit_module(std::string_view path, const std::vector<int32_t>& lineage) {
    Module*& module = jit_modules_[std::pair(std::string(path), lineage)];
    if (!module) {
        module = &new_module(PERFPLUG_MODULE_JIT, path, "");
        module->pids = lineage;
    }
    return *module;
}

void Frames::start_recording() {
    module_index_.clear();
    jit_modules_.clear();
}

void Frames::forget_frames() {
    frames_.clear();
    places_.clear();
    frame_index_.clear();
    arena_.clear();
}

FrameId Frames::intern(perfplug_frame frame) {
    const Group group(frame.module, frame.address - frame.offset, frame.role, frame.context,
                      frame.origin, frame.reason);
    const auto [entry, is_new] = frame_index_[group].try_emplace(frame.offset, frames_.size());
    if (is_new) {
        const uint8_t marker = is_marker(frame) ? frame.origin : 0;
        const PlaceKey place(frame.module, frame.offset, frame.role, marker);
        frame.place = places_.try_emplace(place, places_.size()).first->second;
        frame.size = sizeof frame;
        frame.id = entry->second;
        frames_.push_back(&arena_.make(frame));
    }
    return entry->second;
}

FrameId Frames::recorded(uint64_t address, Location location, int context, int role) {
    perfplug_frame frame{};
    frame.role = role;
    frame.context = context;
    frame.address = address;
    frame.offset = location.module ? location.offset : address;
    frame.module = location.module;
    return intern(frame);
}

FrameId Frames::derived(FrameId like, int origin, int reason) {
    perfplug_frame frame = (*this)[like];
    frame.origin = origin;
    frame.reason = reason;
    return is_marker(frame) ? marker(frame.context, origin, reason) : intern(frame);
}

FrameId Frames::marker(int context, int origin, int reason) {
    perfplug_frame frame{};
    frame.origin = origin;
    frame.context = context;
    frame.reason = reason;
    return intern(frame);
}

} // namespace perfplug
