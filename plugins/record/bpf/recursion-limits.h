// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"
#include "plugins/record/bpf/copier-program.h"

namespace perfplug::record {

// A long stack of small frames is dear to unwind and to store, and would cost us other samples.
// Once a thread shows one, it is left with its dumps wherever it is as deep, for some seconds.
class RecursionLimits {
public:
    explicit RecursionLimits(CopierProgram& program) : program_(program) {}

    // For each sample, in order of time: the most bytes of its stack that are worth unwinding.
    uint32_t longest_stack_of(const perfplug_sample& sample);
    void on_unwound(const perfplug_sample& lengthened, uint32_t frames);

private:
    CopierProgram& program_;
    HashMap<int32_t, uint32_t> sizes_; // by thread
    uint64_t end_time_ = 0;            // of them all
};

} // namespace perfplug::record
