// SPDX-License-Identifier: MIT
// The code that a process has generated, as its perf map and jitdumps list it.
#pragma once

#include <map>

#include "common/analysis/generated-function.h"
#include "common/base/hash-map.h"
#include "common/runtimes/frame-reader.h"
#include "plugins/record/jit/jit-files.h"
#include "plugins/record/jit/sample-clock.h"
#include "plugins/record/live/running-memory.h"

namespace perfplug::record {

// By the name of its mapping.
bool may_hold_generated_code(std::string_view path);

// What all processes share.
struct JitContext {
    Host host;
    const Arch* arch;
    SampleClock clock;
    GrowthWatch watch{};
    // By edition, and whether the bytes are from the process's memory.
    HashMap<std::pair<uint64_t, bool>, GeneratedFunction> functions{};
    size_t instruction_count = 0; // in those
};

class JitProcess final : public FrameReader {
public:
    // It has the code that its parent had at `fork_time`, which is monotonic.
    JitProcess(JitContext& context, int32_t pid, time_t oldest,
               std::shared_ptr<JitProcess> parent = nullptr, uint64_t fork_time = 0);

    int32_t pid() const { return pid_; }
    JitFiles& files() { return files_; }
    // Whether it or an ancestor has written any file by the time of a sample.
    bool lists_code(uint64_t sample_time);

    std::optional<FrameStep> step(const NativeFrame& frame) override;
    // For the frames that the kernel's walk found.
    void name_frames(const perfplug_sample& sample, perfplug_chain& chain);

    // A JIT may list its code late, or only when it exits.
    void note_if_unnamed(const perfplug_frame& frame, uint64_t sample_time);
    bool has_unnamed() const { return !unnamed_.empty(); }
    // As a perf map, for what was noted. Nothing if there is no file.
    std::optional<std::string> take_late_names();

private:
    struct Listed {
        const CodeList* list = nullptr;
        ListedCode code{};
        const CodeList* map = nullptr; // where a perf map has it too
        ListedCode in_map{};

        uint64_t edition() const;
    };
    struct Known {
        SharedName name{};
        ListedFrame frame{};
    };

    Listed listed_at(uint64_t address, uint64_t time);
    const Known* find_own(uint64_t address, bool is_return_address, uint64_t time,
                          uint64_t latest_listed);
    const Known* find(uint64_t address, bool is_return_address, uint64_t sample_time);
    std::optional<FrameShape> trace(const Listed& listed, uint64_t address, bool is_return_address);
    std::string instructions_in_memory(const ListedCode& code) const;

    JitContext& context_;
    int32_t pid_;
    std::shared_ptr<JitProcess> parent_;
    uint64_t fork_time_;
    JitFiles files_;
    RunningMemory memory_;
    HashMap<std::pair<uint64_t, bool>, Known> known_; // by address and role
    std::map<uint64_t, uint64_t> unnamed_;            // addresses, with when each was first seen
};

} // namespace perfplug::record
