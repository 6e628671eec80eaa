// SPDX-License-Identifier: MIT
// Gives the samples of `perf record --call-graph dwarf` their user frames.
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "common/unwind/unwinder.h"

namespace perfplug {
namespace {

class Unwind {
public:
    explicit Unwind(Host host) : host_(host) {}

    perfplug_status begin(const perfplug_recording& recording) {
        if (is_live(recording)) return PERFPLUG_SKIP; // `record` has the processes to ask too
        unwinder_.emplace(host_, recording);
        const Arch* arch = arch_for(recording.machine);
        const bool has_stacks = std::ranges::any_of(events_of(recording), copies_stack);
        if (has_stacks && !host_.can(PERFPLUG_REGISTERS))
            host_.say(PERFPLUG_WARNING,
                      "this host doesn't pass on the stack copies of --call-graph dwarf, so user "
                      "frames are absent; run perfplug itself on the recording");
        else if (has_stacks && recording.machine && !arch)
            host_.say(PERFPLUG_WARNING,
                      "this recording's architecture can't be unwound, so user frames are absent; "
                      "record with -g instead");
        return (has_stacks || recording.is_pipe) && (arch || !recording.machine) ? PERFPLUG_OK
                                                                                 : PERFPLUG_SKIP;
    }

    void unwind(const perfplug_sample& sample, perfplug_chain& chain) {
        unwinder_->unwind(sample, chain);
    }
    static uint64_t classify(const perfplug_frame& frame, uint32_t) { return frame.place; }
    void stack(const perfplug_chain& chain) { unwinder_->stack(chain); }

private:
    Host host_;
    std::optional<Unwinder> unwinder_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Unwind>({
    .name = "unwind",
    .summary = "unwind the stack copies of --call-graph dwarf",
});
