// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/profile/coverage.h"
#include "common/profile/stack-health.h"
#include "common/runtimes/runtime.h"

namespace perfplug {

struct Arch;

// A module in which some frames have no function name.
struct Unnamed {
    std::string module; // "" for addresses at which nothing is mapped
    uint32_t kind = PERFPLUG_MODULE_USER;
    bool has_binary = false;
    uint64_t samples = 0; // with such a frame anywhere in the stack
};

// The samples of the processes in whose stacks a runtime shows.
struct RuntimeShare {
    const Runtime* runtime = nullptr; // null for the processes with none
    uint64_t samples = 0, trusted = 0, rooted = 0;
    uint64_t only_c_frames = 0; // in its interpreter, with no sign of what that runs
};

struct Runtimes {
    std::vector<RuntimeShare> shares; // most samples first
    std::map<std::string, const Runtime*, std::less<>> by_module;

    const Runtime* of(std::string_view module) const {
        const auto found = by_module.find(module);
        return found == by_module.end() ? nullptr : found->second;
    }
};

// What the remedies need to know of how the recording was made.
struct Setup {
    const Arch* arch = nullptr; // null if the recording names none that we know
    bool is_repaired = false;
    bool was_unwound = false;      // before it was repaired, from copies of the stack
    bool switches_stacks = false;  // a runtime in it does
    bool host_has_dumps = true;    // stock perf keeps them to itself
    bool has_unused_dumps = false; // no plugin made chains of them
    uint32_t dump_size = 0;        // of --call-graph dwarf,SIZE
    uint32_t deepest = 0;          // of the recorded stacks
};

struct Diagnosis {
    StackHealth stacks;
    Coverage coverage;
    Runtimes runtimes;
    std::vector<Unnamed> unnamed; // most samples first
    std::vector<std::string> remedies;
};

Runtimes find_runtimes(const Host& host, const perfplug_profile& profile);
std::vector<Unnamed> find_unnamed(const Host& host, const perfplug_profile& profile);
std::vector<std::string> find_remedies(const Diagnosis& diagnosis, const Setup& setup);

// For a terminal: the file's name without its folder, cut to a length that leaves room for more.
std::string module_label(std::string_view module);

std::string as_screen(const Diagnosis& diagnosis);
std::string as_json(const Diagnosis& diagnosis);

} // namespace perfplug
