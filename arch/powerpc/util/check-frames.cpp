// SPDX-License-Identifier: MIT
// A function that calls must save LR in its caller's frame, and make a frame of its own that starts
// with the back chain. The ABI demands both, so no compiler flag takes them away.
#include "arch/powerpc/util/hooks.h"
#include "arch/powerpc/util/opcodes.h"
#include "common/check/link-register-check.h"

namespace perfplug::powerpc {
namespace {

using namespace check;

constexpr Opcode stfd{0xd8000000, 0xfc000000};
constexpr uint32_t mflr_r0 = 0x7c0802a6;

// The linker's _savegpr0_14 and the like, which a prologue calls under -Os. A stripped file has no
// names for them, but nothing else only saves registers and returns.
bool is_register_saver(uint64_t address, const Image& image) {
    constexpr size_t max_size = 20 * sizeof(uint32_t);
    const Text code{image.bytes_at(address), address, image.elf().order()};
    for (uint64_t offset = 0; offset < max_size; offset += sizeof(uint32_t)) {
        const uint32_t word = word_in(code, address + offset);
        if (bclr.matches(word)) return offset != 0;
        if (!(store_word.matches(word) || stfd.matches(word)) ||
            (base(word) != r1 && base(word) != r12))
            break;
    }
    return false;
}

// The linker's stub for __tls_get_addr keeps LR in the word that each frame reserves for linkers.
bool is_in_tls_stub(uint64_t call, const Image& image) {
    constexpr uint32_t save_v2 = 0xf8010008, save_v1 = 0xf8010020;
    constexpr uint64_t step = sizeof(uint32_t), reach = 8 * step;
    const Region* region = image.region_at(call);
    const Text code{region->bytes, region->start, image.elf().order()};
    for (uint64_t back = step; back < reach; back += step) {
        const uint32_t word = word_in(code, call - back);
        if ((word == save_v2 || word == save_v1) && word_in(code, call - back - step) == mflr_r0)
            return true;
    }
    return false;
}

// A stripped kernel has no name for _mcount, which -mprofile-kernel calls straight after mflr r0.
bool is_nameless_mcount(const Instruction& call, const Image& image) {
    if (!image.is_kernel() || !image.is_stripped()) return false;
    const Text code{image.bytes_at(call.address - sizeof(uint32_t)), 0, image.elf().order()};
    return word_in(code, 0) == mflr_r0;
}

// By a branch to the next instruction, or by bcl 20,31, which the ISA sets aside for that.
bool reads_program_counter(const Instruction& call, const Image& image) {
    constexpr Opcode bcl_20_31{0x429f0001, 0xffff0003};
    return call.target == call.end() ||
           bcl_20_31.matches(word_in({image.bytes_at(call.address), 0, image.elf().order()}, 0));
}

bool needs_no_frame(const Instruction& call, const Image& image) {
    if (call.via != Via::direct) return is_in_tls_stub(call.address, image);
    return reads_program_counter(call, image) || is_register_saver(call.target, image) ||
           is_nameless_mcount(call, image);
}

std::string_view lack_of(bool is_saved, bool is_chained) {
    if (is_saved) return is_chained ? "" : "no back chain";
    return is_chained ? "no saved link register" : "no saved link register and back chain";
}

// gcc's CFI can miss the store of LR, if that went through another register than r0.
std::string_view lack(const CfiRow& row, bool is_linked) {
    const RegisterRule link = row.return_address();
    return lack_of(is_linked || (link.kind == RegisterRule::Kind::at_offset &&
                                 link.operand == link_register_slot),
                   is_linked && !row.cfa().is(r1, 0));
}

bool is_trap(uint32_t word) {
    constexpr Opcode twui{0x0fe00000, 0xffe00000}, rfid{0x4c000024}, hrfid{0x4c000224};
    return word == 0 || trap.matches(word) || twui.matches(word) || rfid.matches(word) ||
           hrfid.matches(word);
}

CallVerdict verdict(const TracedFrame& frame) {
    const auto has_link_register = [&](TracedValue callers) {
        return frame.stored_at(callers.plus(link_register_slot)).kind ==
               TracedValue::Kind::return_address;
    };
    // ftrace makes two frames at once, and saves LR in the outer one.
    const TracedValue chain = frame.stored_at(frame[r1]);
    const bool is_saved = has_link_register(TracedValue::on_stack(0)) || has_link_register(chain);
    const bool is_chained = chain.is_address() && chain != frame[r1];
    if (!frame.depth() && !(is_saved && is_chained)) return {Doubt::unknown_stack};
    return {Doubt::none, lack_of(is_saved, is_chained)};
}

// _savegpr0_N and _savefpr_N store r0 as the return address; _mcount leaves all as it was.
void run_helper(const Instruction& call, const Image& image, TracedFrame& frame) {
    if (reads_program_counter(call, image)) {
        frame[StackEffect::link] = {};
        // What it jumps over runs on whatever stack its address is planted in.
        if (call.target != call.end()) frame[r1] = {};
    }
    if (frame[r0].kind == TracedValue::Kind::return_address &&
        (image.import_at(call.target).starts_with("_save") ||
         is_register_saver(call.target, image)))
        frame.store(TracedValue::on_stack(link_register_slot), frame[r0]);
}

} // namespace

void check_frames(CheckJob& job) {
    // LR too, since a block that saves it may follow a call that never returns.
    constexpr uint64_t r14_to_lr = ~0U << 14 | 1ULL << StackEffect::link;
    check_link_register_frames(job, {.kernel_flag = {},
                                     .kept_by_calls = r14_to_lr,
                                     .effects_of = effects_of,
                                     .is_trap = is_trap,
                                     .verdict = verdict,
                                     .lack = lack,
                                     .needs_no_frame = needs_no_frame,
                                     .run_helper = run_helper});
}

} // namespace perfplug::powerpc
