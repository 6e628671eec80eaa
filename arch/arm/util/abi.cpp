// SPDX-License-Identifier: MIT
#include "arch/arm/util/abi.h"

namespace perfplug::arm {
namespace {

constexpr unsigned r11 = 11, r13 = 13, r14 = 14; // DWARF's numbers
constexpr int sampled_lr = 30, sampled_sp = 31,
              sampled_pc = 32; // enum perf_event_arm_regs, of arm64
constexpr std::string_view perf_names[] = {"fp", "ip", "sp", "lr", "pc"};

int sampled(unsigned number) {
    return number < r13    ? int(number)
           : number == r13 ? sampled_sp
           : number == r14 ? sampled_lr
                           : -1;
}

} // namespace

constexpr Abi under_arm64 = {
    .name = "arm",
    .word_size = 4,
    .frame_pointer_flags = "-fno-omit-frame-pointer -marm",
    .registers = {.stack_pointer = r13,
                  .frame_pointer = r11,
                  .return_address = r14,
                  .sampled_pc = sampled_pc,
                  .sampled = sampled},
    // gcc points r11 at the saved r14.
    .frame_layout = {.saved_frame_pointer = -1, .saved_return_address = 0, .frame_end = 1},
    .code_address_mask = UINT32_MAX - 1, // an odd address is of Thumb code
};

constexpr SampledNames sampled_names = {"r", r11, perf_names};

} // namespace perfplug::arm
