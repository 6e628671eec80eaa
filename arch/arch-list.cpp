// SPDX-License-Identifier: MIT

#include "arch/arm/util/abi.h"
#include "arch/arm64/util/hooks.h"
#include "arch/i386/util/hooks.h"
#include "arch/powerpc/util/hooks.h"
#include "arch/riscv/util/hooks.h"
#include "arch/s390/util/hooks.h"
#include "arch/x86/util/hooks.h"

namespace perfplug {

const Arch* arch_for(uint16_t machine) {
    switch (machine) {
    case EM_AARCH64: return &arm64::hooks;
    case EM_386: return &ia32::hooks;
    case EM_PPC: return &powerpc::hooks32;
    case EM_PPC64: return &powerpc::hooks;
    case EM_RISCV: return &riscv::hooks;
    case EM_S390: return &s390::hooks;
    case EM_X86_64: return &x86::hooks;
    default: return nullptr;
    }
}

SampledNames sampled_names_for(uint16_t machine) {
    if (const Arch* arch = arch_for(machine)) return arch->abi.registers.sampled_names;
    return machine == EM_ARM ? arm::sampled_names : SampledNames();
}

} // namespace perfplug
