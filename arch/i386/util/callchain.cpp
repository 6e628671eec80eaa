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
bool is_in_gate(const Subchain& subchain) {
    const FrameFacts& leaf = subchain[0];
    if (!leaf.is_in_vdso) return false;
    if (leaf.holder) return leaf.holder.function->contains(leaf.site.code->elf().entry());
    if (subchain.size() < 2 || !subchain[1].may_be_return_address) return true;
    const Site caller = subchain[1].site;
    const std::optional<Exit> call =
        caller.code ? caller.code->call_before(caller.address) : std::nullopt;
    return call && (call->via != Via::pointer || !caller.code->is_c_library());
}

} // namespace

void repair_user_chain(Subchain& subchain) {
    if (!is_in_gate(subchain)) return x86::repair_user_chain(subchain);
    // For sysenter the gate points %ebp at its saved %ebp and %edx, which pass for a record.
    uint32_t first = subchain.size() > 2 && !subchain[1].may_be_return_address ? 2 : 1;
    const SkippedCallers* skipped =
        subchain.size() > first && subchain[first].may_be_return_address && subchain[first].holder
            ? &subchain.paths->skipped_between(subchain[first].site, {})
            : nullptr;
    if (skipped && skipped->is_bridged) {
        if (first == 2) subchain.drop_stale(1);
        subchain.fill(first, skipped, PERFPLUG_FRAMELESS, 0);
    } else {
        first = subchain.break_after(0, PERFPLUG_NO_FRAME_POINTER, false);
    }
    repair_frame_records(subchain, {.first = first});
}

} // namespace perfplug::ia32
