// SPDX-License-Identifier: MIT
// What repair can know of a frame in generated code, from its runtime and from a jitdump's bytes.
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

private:
    struct Mapped {
        const Runtime* runtime = nullptr;
        const perfplug_module* module = nullptr; // that holds it
    };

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
