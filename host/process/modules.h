// SPDX-License-Identifier: MIT
// The files and other named code that recordings map.
#pragma once

#include <perfplug/plugin.h>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/base/hash-map.h"
#include "common/symbols/file-stamp.h"
#include "host/base/memory.h"

namespace perfplug {

class Binary;

struct Module;

// A program or library that a space has mapped, in a list whose tail other spaces may share.
struct LoadedFile {
    Module* module;
    const LoadedFile* earlier;
};

struct Module : perfplug_module {
    std::string path;              // what the recording calls it; `name` is how perf prints that
    bool is_named_range = false;   // one function, named by a KSYMBOL record
    std::optional<Binary*> binary; // once it was looked for
    bool has_code = false;         // some of it was mapped to be run
    FileStamp stamp;
    // Of a file: the latest processes that were seen to use it. Of JIT code: their lineage.
    std::vector<int32_t> pids;
    // Its place in each such list, by the one before it. Most processes load in the same order.
    std::map<const LoadedFile*, LoadedFile> loads;

    void note_user(int32_t pid);
};

// Where an address lies.
struct Location {
    Module* module = nullptr;
    uint64_t offset = 0;
    bool is_data = false; // it is mapped, but not to be run
};

class Modules {
public:
    explicit Modules(Memory& memory) : names_(memory) {}

    // These two give the same module for the same arguments, until the next recording.
    Module& file(perfplug_module_kind kind, std::string_view path, std::string_view build_id,
                 FileStamp stamp = {});
    Module& jit_code(std::string_view path, const std::vector<int32_t>& lineage);
    Module& add(perfplug_module_kind kind, std::string_view path, std::string_view build_id);
    std::deque<Module>& all() { return modules_; }
    Module& of(const perfplug_module& handed_out) { return modules_[handed_out.id]; }

    void set_name(Module& module, const std::string& name) {
        module.name = names_.copy(name.c_str());
    }
    void set_build_id(Module& module, const std::string& id) {
        module.build_id = names_.copy(id.c_str());
    }
    void start_recording();

private:
    using FileKey = std::tuple<int, std::string, std::string, uint64_t>;

    Arena names_;
    std::deque<Module> modules_;
    HashMap<FileKey, Module*> files_;
    HashMap<std::pair<std::string, std::vector<int32_t>>, Module*> jit_code_;
};

} // namespace perfplug
