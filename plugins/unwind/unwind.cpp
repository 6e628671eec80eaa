// SPDX-License-Identifier: MIT
// Gives the samples of `perf record --call-graph dwarf` their user frames.
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "plugins/unwind/chain-join.h"
#include "plugins/unwind/walker.h"

namespace perfplug {
namespace {

class Unwind {
public:
    explicit Unwind(Host host) : host_(host) {}

    perfplug_status begin(const perfplug_recording& recording) {
        entries_.begin(recording);
        if (is_live(recording)) walker_.read_live_code();
        arch_ = arch_for(recording.machine);
        order_ = byte_order(recording.big_endian);
        const bool has_stacks = std::ranges::any_of(events_of(recording), copies_stack);
        if (has_stacks && !host_.can(PERFPLUG_REGISTERS))
            host_.say(PERFPLUG_WARNING,
                      "this host doesn't pass on the stack copies of --call-graph dwarf, so user "
                      "frames are absent; run perfplug itself on the recording");
        else if (has_stacks && recording.machine && !arch_)
            host_.say(PERFPLUG_WARNING,
                      "this recording's architecture can't be unwound, so user frames are absent; "
                      "record with -g instead");
        return (has_stacks || recording.is_pipe) && (arch_ || !recording.machine) ? PERFPLUG_OK
                                                                                  : PERFPLUG_SKIP;
    }

    void unwind(const perfplug_sample& sample, perfplug_chain& chain) {
        if (!copies_stack(sample.event) || chain.method == PERFPLUG_BY_REPAIR) return;
        if (!sample.user_stack_size && has_user_callers(chain)) return;
        if (!arch_ && !(arch_ = arch_of_binaries(chain.space))) return;
        const Arch& arch = arch_->for_word_size(word_size_of(sample));
        const Registers& registers = arch.abi.registers;
        if (!sampled_register(sample, int(registers.sampled_pc)) ||
            !sampled_register(sample, registers.sampled(registers.stack_pointer)))
            return;

        join_.take_recorded_part(chain);
        chain.method = PERFPLUG_BY_CFI;
        walker_.walk(arch, order_, sample, chain);
        join_.extend(arch, walker_.machine(), sample, walker_.frame_pointers(), chain);
    }

    static uint64_t classify(const perfplug_frame& frame, uint32_t) { return frame.place; }

    void stack(const perfplug_chain& chain) {
        if (chain.method != PERFPLUG_BY_CFI) return;
        if (const FrameId guess = walker_.first_guess(chain); guess != PERFPLUG_NO_FRAME)
            host_.judge(PERFPLUG_UNCHECKED, entries_.of(guess, chain.space).facts->why_unknown(),
                        guess);
    }

private:
    bool has_user_callers(const perfplug_chain& chain) const {
        return chain.count > 1 &&
               host_.frame(chain.frames[chain.count - 2]).context == PERFPLUG_USER;
    }

    // A recorder that was killed left no word of its architecture.
    const Arch* arch_of_binaries(uint32_t space) {
        for (const perfplug_mapping* mapping : host_.mappings(space))
            if (const BinaryIndex* code = index_of(host_.binary(*mapping->module)))
                return &code->arch();
        return nullptr;
    }

    Host host_;
    FrameExaminer entries_{host_};
    Walker walker_{host_, entries_};
    ChainJoin join_{host_, entries_};
    const Arch* arch_ = nullptr;
    std::endian order_ = std::endian::little;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Unwind>({
    .name = "unwind",
    .summary = "unwind the stack copies of --call-graph dwarf",
});
