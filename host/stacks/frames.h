// SPDX-License-Identifier: MIT
// Modules, places and frames, interned to the small ids that plugins see.
#pragma once

#include <perfplug/plugin.h>

#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/base/hash-map.h"
#include "common/symbols/file-stamp.h"
#include "host/base/memory.h"

namespace perfplug {

class Binary;

using FrameId = perfplug_frame_id;

struct Module : perfplug_module {
    std::string path;              // what the recording calls it; `name` is how perf prints that
    bool is_named_range = false;   // one function, named by a KSYMBOL record
    std::optional<Binary*> binary; // once it was looked for
    bool has_code = false;         // some of it was mapped to be run
    FileStamp stamp;
    // Of a file: the latest processes that were seen to use it. Of JIT code: their lineage.
    std::vector<int32_t> pids;

    void note_user(int32_t pid);
};

// Where an address lies.
struct Location {
    Module* module = nullptr;
    uint64_t offset = 0;
};

class Frames {
public:
    explicit Frames(Memory& memory) : names_(memory), arena_(memory) {}

    // The same module for the same arguments, until the next recording.
    Module& module(perfplug_module_kind kind, std::string_view path, std::string_view build_id,
                   FileStamp stamp = {});
    Module& jit_module(std::string_view path, const std::vector<int32_t>& lineage);
    Module& new_module(perfplug_module_kind kind, std::string_view path, std::string_view build_id);
    Module& module(const perfplug_module& handed_out) { return modules_[handed_out.id]; }
    void set_name(Module& module, const std::string& name) {
        module.name = names_.copy(name.c_str());
    }
    void set_build_id(Module& module, const std::string& id) {
        module.build_id = names_.copy(id.c_str());
    }
    void start_recording();
    // The ids of frames and places start again. Modules stay.
    void forget_frames();

    FrameId recorded(uint64_t address, Location location, int context, int role);
    FrameId derived(FrameId like, int origin, int reason);
    FrameId marker(int context, int origin, int reason);

    const perfplug_frame& operator[](FrameId id) const { return *frames_[id]; }
    size_t size() const { return frames_.size(); }

private:
    FrameId intern(perfplug_frame frame);

    using ModuleKey = std::tuple<int, std::string, std::string, uint64_t>;
    using PlaceKey = std::tuple<const perfplug_module*, uint64_t, uint8_t, uint8_t>;
    // Frames that differ only in their offsets. Of a thousand processes few run at a time, and with
    // a table for each group, theirs stay in the processor's cache.
    using Group = std::tuple<const perfplug_module*, uint64_t, uint8_t, uint8_t, uint8_t, uint8_t>;

    Arena names_, arena_; // of modules, and of frames
    std::deque<Module> modules_;
    std::vector<const perfplug_frame*> frames_;
    HashMap<ModuleKey, Module*> module_index_;
    HashMap<std::pair<std::string, std::vector<int32_t>>, Module*> jit_modules_;
    HashMap<PlaceKey, uint32_t> places_;
    HashMap<Group, HashMap<uint64_t, FrameId>> frame_index_;
};

} // namespace perfplug
