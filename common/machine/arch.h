// SPDX-License-Identifier: MIT
// What each folder of arch/ fills in, and arch/arch-list.cpp finds. docs/arch.md walks through it.
#pragma once

#include "common/machine/abi.h"
#include "common/machine/decoder.h"

namespace perfplug {

class BinaryIndex;
class CheckJob;
class CfiRow;
struct FrameRow;
class Subchain;

// What the kernel's walk gets wrong, and how to mend it.
struct RepairRule {
    FrameRule (*frame_rule)(const BinaryIndex& code, const FrameRow& row,
                            uint64_t address) = nullptr;
    void (*repair_user_chain)(Subchain& subchain) = nullptr;
    void (*repair_kernel_chain)(Subchain& subchain) = nullptr; // optional
    // For `perfplug explain`: what repair does to a sample under this rule.
    std::string_view (*describe)(FrameRule rule) = nullptr;
};

struct Arch {
    const Abi& abi;
    Decoder decoder{};
    RepairRule repair{};
    void (*check_frames)(CheckJob& job) = nullptr; // optional: the validator of `check`
    const Arch* sibling = nullptr; // for the same kernel's processes of the other word size

    const Arch& for_word_size(unsigned size) const {
        return size != abi.word_size && sibling ? *sibling : *this;
    }
};

// By ELF's EM_* number. Null for a machine that no folder of arch/ knows.
const Arch* arch_for(uint16_t machine);
// Empty for such a machine.
SampledNames sampled_names_for(uint16_t machine);

} // namespace perfplug
