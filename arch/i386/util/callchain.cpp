// SPDX-License-Identifier: MIT
// The rules are x86-64's, with %ebp. But every system call goes through the vDSO's
// __kernel_vsyscall, which has no frame, and which no code calls by name.
#include "arch/i386/util/hooks.h"
#include "arch/x86/util/hooks.h"
#include "common/repair/frame-records.h"

namespace perfplug::ia32 {
namespace {

// The gate is the vDSO's entry point. Its other functions have frames and are called through
// pointers, which tells them apart where we lack the file.
bool is_in_gate(const Subchain& part) {
    const FrameFacts& leaf = part[0];
    if (!leaf.is_in_vdso) return false;
    if (leaf.routine) return leaf.routine.function->contains(leaf.site.code->elf().entry());
    if (part.size() < 2 || !part[1].may_be_return_address) return true;
    const Site caller = part[1].site;
    const std::optional<Exit> call =
        caller.code ? caller.code->call_before(caller.address) : std::nullopt;
    return call && (call->via != Instruction::Via::pointer || !caller.code->is_c_library());
}

} // namespace

void repair_user_chain(Subchain& part) {
    if (!is_in_gate(part)) return x86::repair_user_chain(part);
    // For sysenter the gate points %ebp at its saved %ebp and %edx, which pass for a record.
    uint32_t first = part.size() > 2 && !part[1].may_be_return_address ? 2 : 1;
    const SkippedCallers* gap =
        part.size() > first && part[first].may_be_return_address && part[first].routine
            ? &part.paths->gap(part[first].site, {})
            : nullptr;
    if (gap && gap->is_bridged) {
        if (first == 2) part.drop_stale(1);
        part.fill(first, gap, PERFPLUG_FRAMELESS, 0);
    } else {
        first = part.break_after(0, PERFPLUG_NO_FRAME_POINTER, false);
    }
    repair_frame_records(part, {.first = first});
}

} // namespace perfplug::ia32
