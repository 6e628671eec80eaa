// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/record/bpf/copier-program.h"
#include "plugins/record/bpf/copy-pairing.h"
#include "plugins/record/bpf/copy-ring.h"
#include "plugins/record/bpf/recursion-limits.h"

namespace perfplug::record {

// The sampler's side of the BPF program: attaches it, and hands out what it has copied.
class BpfCopier {
public:
    // Null if we must do without; -v says why. `watches_machine` is for whole CPUs with the kernel,
    // where nothing would show that samples are missing in other BPF programs.
    static std::unique_ptr<BpfCopier> load(const Host& host, bool watches_machine,
                                           WaitTracing tracing);
    BpfCopier(std::unique_ptr<CopierProgram> program, bool watches_machine);

    InterruptCopier& frame_lists() { return *program_; }
    WaitTracer* wait_tracer() { return program_->wait_tracer(); }
    // It can be read from when much has been copied.
    int descriptor() const { return program_->ring(); }

    // Before the event is enabled.
    void attach(int event);
    // From now on, stacks are copied where a dump of so many bytes would fall short. `rate` is in
    // hertz, or 0.
    void copy_stacks_beyond(uint32_t dump_size, uint32_t rate);
    // True if we would hide that program, which has just been loaded. Then disable the events,
    // and detach.
    bool must_yield_to(uint32_t program_id);
    void detach() { links_.clear(); }

    // These three are for the thread that empties the buffers.
    void drain();
    // `position` is the sample's in its CPU's buffer.
    SampleCopies take(uint32_t cpu, uint64_t position, int32_t tid);
    void keep_stack(int32_t tid, uint64_t time, uint64_t stack_pointer, LongStacks::Pages pages);

    // These are for the host's. The first gives the sample with its whole stack, until the next
    // call, or null. The second is told how many frames that had.
    const perfplug_sample* lengthen(const perfplug_sample& sample) {
        return stacks_.lengthen(sample, limits_.longest_stack_of(sample));
    }
    void on_unwound(const perfplug_sample& lengthened, uint32_t frames) {
        limits_.on_unwound(lengthened, frames);
    }
    void say_last_words(const Host& host) const;

private:
    std::unique_ptr<CopierProgram> program_;
    CopyRing ring_{program_->ring()};
    LongStacks stacks_;
    CopyPairing pairing_{stacks_};
    RecursionLimits limits_{*program_};
    bool watches_machine_;
    std::vector<FileDescriptor> links_;

    std::optional<std::string> yielded_to_;
    int attach_error_ = 0;
    uint64_t frame_lists_ = 0, stacks_kept_ = 0, stacks_not_kept_ = 0;
};

} // namespace perfplug::record
