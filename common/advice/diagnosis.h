// SPDX-License-Identifier: MIT
// What is wrong with a profile, and what would help.
#pragma once

#include <map>
#include <set>

#include "common/advice/setup.h"
#include "common/base/hash-map.h"
#include "common/plugin/index.h"
#include "common/profile/coverage.h"
#include "common/profile/stack-health.h"

namespace perfplug {

// A module in which some frames have no function name.
struct Unnamed {
    std::string module;                // "" for addresses at which nothing is mapped
    FrameId frame = PERFPLUG_NO_FRAME; // one of them
    uint64_t samples = 0;              // with such a frame anywhere in the stack
};

// A runtime, and the file that has this version of it. That is null if only its names were seen.
struct RuntimeInUse {
    const Runtime* runtime = nullptr;
    const perfplug_binary* binary = nullptr;
    bool has_map = false;        // some of the module's generated code has a name
    bool lacks_launcher = false; // another program than the runtime's usual one has loaded it
};

// The samples of the processes in whose stacks a runtime shows.
struct RuntimeShare {
    const Runtime* runtime = nullptr; // null for the processes with none
    uint64_t samples = 0, trusted = 0, rooted = 0;
    uint64_t only_c_frames = 0; // in its interpreter, with no sign of what that runs
};

struct Runtimes {
    std::vector<RuntimeShare> shares; // most samples first
    // For a runtime's own files, and for all generated code.
    std::map<std::string, RuntimeInUse, std::less<>> by_module;
    std::vector<std::pair<RuntimeInUse, uint64_t>> silent_interpreters; // with their samples

    bool switch_stacks() const {
        return std::ranges::any_of(shares, [](const RuntimeShare& share) {
            return share.runtime && share.runtime->switches_stacks;
        });
    }
    RuntimeInUse of(std::string_view module) const {
        const auto found = by_module.find(module);
        return found == by_module.end() ? RuntimeInUse() : found->second;
    }
};

// Its frames and binaries last as long as the profile.
struct Diagnosis {
    StackHealth stacks;
    Coverage coverage;
    Runtimes runtimes;
    std::vector<Unnamed> unnamed;    // most samples first
    uint64_t short_tasks_weight = 0; // unsampled, in threads that ran for hardly a period
    std::vector<std::string> remedies;
};

// For the JIT code of each process, the programs and libraries that were mapped beside it.
using Neighbours = HashMap<const perfplug_module*, std::vector<const perfplug_module*>>;

// A plugin passes these three hooks on.
class Examiner {
public:
    // Finding out how many broken stacks reach a root reads the code of their binaries.
    enum class Roots { skip, count };

    explicit Examiner(Host host) : host_(host) {}

    void begin(const perfplug_recording& recording);
    void classify(const perfplug_frame& frame, uint32_t space);
    Diagnosis finish(const perfplug_profile& profile, Roots roots) const;

private:
    Host host_;
    const perfplug_recording* recording_ = nullptr;
    Neighbours neighbours_;
};

// For a terminal: the file's name without its folder, cut to a length that leaves room for more.
std::string module_label(std::string_view module);

// The runtimes whose interpreters run in over 1% of the samples, with no sign of what they run.
// `modules` are those in the stacks.
std::vector<std::string_view> find_unseen_languages(
    const Host& host, const perfplug_profile& profile,
    const std::set<const perfplug_module*>& modules);

// The steps of Examiner::finish(). Without `finds_roots`, only trusted stacks count as rooted.
Runtimes find_runtimes(const Host& host, const perfplug_profile& profile,
                       const Neighbours& neighbours, bool finds_roots);
std::vector<std::string> find_remedies(const Host& host, const Diagnosis& diagnosis,
                                       const Setup& setup);

} // namespace perfplug
