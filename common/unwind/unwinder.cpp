// SPDX-License-Identifier: MIT
#include "common/unwind/unwinder.h"

#include "common/plugin/recording.h"

namespace perfplug {

Unwinder::Unwinder(Host host, const perfplug_recording& recording)
    : host_(host), arch_(arch_for(recording.machine)), order_(byte_order(recording.big_endian)) {
    examiner_.begin(recording);
}

bool Unwinder::has_user_callers(const perfplug_chain& chain) const {
    return chain.count > 1 && host_.frame(chain.frames[chain.count - 2]).context == PERFPLUG_USER;
}

// A recorder that was killed left no word of its architecture.
const Arch* Unwinder::arch_of_binaries(uint32_t space) const {
    for (const perfplug_mapping* mapping : host_.mappings(space))
        if (const BinaryIndex* code = index_of(host_.binary(*mapping->module)))
            return &code->arch();
    return nullptr;
}

bool Unwinder::unwind(const perfplug_sample& sample, perfplug_chain& chain, FrameReader* live) {
    if (!copies_stack(sample.event) || chain.method == PERFPLUG_BY_REPAIR) return false;
    if (!sample.user_stack_size && has_user_callers(chain)) return false;
    if (!arch_ && !(arch_ = arch_of_binaries(chain.space))) return false;
    const Arch& arch = arch_->for_word_size(word_size_of(sample));
    const Registers& registers = arch.abi.registers;
    if (!sampled_register(sample, int(registers.sampled_pc)) ||
        !sampled_register(sample, registers.sampled(registers.stack_pointer)))
        return false;

    join_.take_recorded_part(chain);
    chain.method = PERFPLUG_BY_CFI;
    walker_.walk(arch, order_, sample, chain, live);
    join_.extend(arch, walker_.machine(), sample, walker_.frame_pointers(), chain);
    return true;
}

void Unwinder::stack(const perfplug_chain& chain) {
    if (chain.method != PERFPLUG_BY_CFI) return;
    if (const FrameId guess = walker_.first_guess(chain); guess != PERFPLUG_NO_FRAME)
        host_.judge(PERFPLUG_UNCHECKED, examiner_.of(guess, chain.space).facts->why_unknown(),
                    guess);
}

} // namespace perfplug
