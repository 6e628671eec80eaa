// SPDX-License-Identifier: MIT
// A frame record is x29 and x30 side by side on the stack, with x29 pointing at them.
#include "arch/arm64/util/hooks.h"
#include "arch/arm64/util/opcodes.h"
#include "arch/arm64/util/registers.h"
#include "common/check/cfi-check.h"

namespace perfplug::arm64 {
namespace {

using namespace check;

bool links_frame(uint32_t word) {
    return add_immediate.matches(word) && destination(word) == x29 && base(word) == sp;
}

std::string_view lack(const CfiRow& row, std::span<const FrameLink> links) {
    using Kind = RegisterRule::Kind;
    const RegisterRule record = row.rule(x29), link = row.rule(x30);
    if (record.kind != Kind::at_offset || link.kind != Kind::at_offset ||
        uint64_t(link.operand) - record.operand != sizeof(uint64_t))
        return "no frame record";
    // gcc goes on finding the frame by sp, so only the instruction shows where x29 points.
    const uint64_t depth = -uint64_t(record.operand);
    const auto points_at_record = [&](const FrameLink& add) {
        return row.cfa().is(x29, int64_t(depth)) ||
               add.cfa.is(sp, int64_t(depth + immediate12(add.word)));
    };
    return std::ranges::any_of(links, points_at_record) ? ""
                                                        : "x29 does not point at the frame record";
}

} // namespace

void check_frames(CheckJob& job) {
    check_by_cfi(job, {.kernel_flag = "CONFIG_FRAME_POINTER=y",
                       .is_code_little_endian = true,
                       .links_frame = links_frame,
                       .lack = lack});
}

} // namespace perfplug::arm64
