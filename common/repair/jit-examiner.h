// SPDX-License-Identifier: MIT
// What repair can know of a frame in generated code, from its runtime and from its bytes.
#pragma once

#include "common/base/hash-map.h"
#include "common/plugin/index.h"
#include "common/repair/subchain.h"

namespace perfplug {

class JitExaminer {
public:
    explicit JitExaminer(Host host) : host_(host) {}

    void begin(const perfplug_recording& recording);
    // `code` is the file that `perf inject --jit` made of it, or null.
    FrameFacts examine(const perfplug_frame& frame, uint32_t space, const BinaryIndex* code,
                       uint64_t address);
    // For code that is in no file, but whose instructions the caller may have.
    using Trace = std::function<std::optional<FrameShape>()>;
    FrameFacts examine(const perfplug_frame& frame, uint32_t space, const Trace& trace) {
        return examine(frame, space, machine_, has_live_name(frame) || maps_are_written_, trace);
    }

private:
    struct Mapped {
        const Runtime* runtime = nullptr;
        const perfplug_module* module = nullptr; // that holds it
    };

    FrameFacts examine(const perfplug_frame& frame, uint32_t space, uint16_t machine,
                       bool may_have_name, const Trace& trace);
    Mapped mapped_runtime(uint32_t space);
    bool reads_launcher_variable(const Runtime& runtime, uint32_t space);
    bool ran_with_frame_flag(const Runtime& runtime, uint32_t space);

    Host host_;
    uint16_t machine_ = 0;
    bool maps_are_written_ = true;
    HashMap<uint64_t, Mapped> by_files_key_;
    HashMap<uint64_t, bool> reads_variable_; // by files_key
};

} // namespace perfplug
