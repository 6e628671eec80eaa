// SPDX-License-Identifier: MIT
// A function that calls must save LR in its caller's frame, and make a frame of its own that starts
// with the back chain. The ABI demands both, so no compiler flag takes them away.
#include "arch/powerpc/util/hooks.h"
#include "arch/powerpc/util/opcodes.h"
#include "arch/powerpc/util/registers.h"
#include "common/check/cfi-check.h"

namespace perfplug::powerpc {
namespace {

using namespace check;

constexpr Opcode store_word{0xf8000000, 0xfc000003}, stdu{0xf8000001, 0xfc000003},
    stdux{0x7c00016a, 0xfc0007ff};
constexpr Opcode stfd{0xd8000000, 0xfc000000};
constexpr int64_t link_register_slot = 16; // in the caller's frame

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
    constexpr uint32_t mflr_r0 = 0x7c0802a6, save_v2 = 0xf8010008, save_v1 = 0xf8010020;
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

bool needs_no_frame(const Instruction& call, const Image& image) {
    if (call.via != Instruction::Via::direct) return is_in_tls_stub(call.address, image);
    // A branch to the next instruction only reads the program counter.
    return call.target == call.end() || is_register_saver(call.target, image);
}

bool stores_back_chain(uint32_t word) {
    return (stdu.matches(word) || stdux.matches(word)) && base(word) == r1;
}

bool stores_link_register(uint32_t word) {
    return store_word.matches(word) && base(word) == r1 && immediate(word) == link_register_slot;
}

bool links_frame(uint32_t word) {
    return stores_back_chain(word) || stores_link_register(word);
}

std::string_view lack(const CfiRow& row, std::span<const FrameLink> links) {
    const RegisterRule link = row.return_address();
    // gcc's CFI can miss the store, if LR went there through another register than r0.
    const auto saves = [](const FrameLink& store) {
        return stores_link_register(store.word) && store.cfa.is(r1, 0);
    };
    const bool is_saved =
        (link.kind == RegisterRule::Kind::at_offset && link.operand == link_register_slot) ||
        std::ranges::any_of(links, saves);
    const bool is_chained =
        !row.cfa().is(r1, 0) && std::ranges::any_of(links, stores_back_chain, &FrameLink::word);
    if (is_saved) return is_chained ? "" : "no back chain";
    return is_chained ? "no saved link register" : "no saved link register and back chain";
}

} // namespace

void check_frames(CheckJob& job) {
    check_by_cfi(job, {.kernel_flag = {},
                       .links_frame = links_frame,
                       .lack = lack,
                       .needs_no_frame = needs_no_frame});
}

} // namespace perfplug::powerpc
