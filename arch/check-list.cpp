// SPDX-License-Identifier: MIT
#include "arch/check-list.h"

#include "arch/arm64/util/hooks.h"
#include "arch/powerpc/util/hooks.h"
#include "arch/x86/util/hooks.h"

namespace perfplug {

FrameCheck frame_check_for(uint16_t machine) {
    switch (machine) {
    case EM_AARCH64: return arm64::check_frames;
    case EM_PPC64: return powerpc::check_frames;
    case EM_X86_64: return x86::check_frames;
    default: return nullptr;
    }
}

} // namespace perfplug
