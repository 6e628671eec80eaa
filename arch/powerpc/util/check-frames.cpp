// SPDX-License-Identifier: MIT
// A function that calls must save LR in its caller's frame, and make a frame of its own that starts
// with the back chain. The ABI demands both, so no compiler flag takes them away.
#include "arch/powerpc/util/hooks.h"
#include "arch/powerpc/util/opcodes.h"
#include "arch/powerpc/util/registers.h"
#include "common/check/link-register-check.h"

namespace perfplug::powerpc {
namespace {

using namespace check;

constexpr Opcode store_word{0xf8000000, 0xfc000003}, stdu{0xf8000001, 0xfc000003},
    stdux{0x7c00016a, 0xfc0007ff};
constexpr Opcode stfd{0xd8000000, 0xfc000000};
constexpr uint32_t mflr_r0 = 0x7c0802a6;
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
    if (call.via != Instruction::Via::direct) return is_in_tls_stub(call.address, image);
    return reads_program_counter(call, image) || is_register_saver(call.target, image) ||
           is_nameless_mcount(call, image);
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

std::string_view lack_of(bool is_saved, bool is_chained) {
    if (is_saved) return is_chained ? "" : "no back chain";
    return is_chained ? "no saved link register" : "no saved link register and back chain";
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
    return lack_of(is_saved, is_chained);
}

class ChainedFrame {
public:
    explicit ChainedFrame(const Arch&) {}

    static bool is_trap(uint32_t word) {
        constexpr Opcode twui{0x0fe00000, 0xffe00000}, rfid{0x4c000024}, hrfid{0x4c000224};
        return word == 0 || trap.matches(word) || twui.matches(word) || rfid.matches(word) ||
               hrfid.matches(word);
    }

    void run(uint32_t word) {
        // `or` and the stores have their source where others have their destination.
        const uint32_t first = 1U << destination(word), second = 1U << base(word);
        if (mflr.matches(word)) {
            holders_ = is_in_lr_ ? holders_ | first : holders_ & ~first;
        } else if (mtlr.matches(word)) {
            is_in_lr_ = true;
        } else if (word == get_own_address) {
            is_in_lr_ = false;
        } else if (bitwise_or.matches(word)) {
            holders_ = holders_ & first ? holders_ | second : holders_ & ~second;
            if (base(word) == r1 && destination(word) != r1)
                move_stack(offset_in(destination(word)));
            if (base(word) == r31) r31_depth_ = offset_in(destination(word));
        } else if (stores_back_chain(word)) {
            chained_to_ = depth_;
            move_stack(stdu.matches(word) ? offset_in(r1, immediate(word & ~3U)) : std::nullopt);
            is_chained_ = true;
        } else if (store_word.matches(word)) {
            // ftrace makes two frames at once, and saves LR in the outer one.
            const std::optional<int64_t> frame =
                offset_in(base(word), immediate(word) - link_register_slot);
            is_saved_ |= (holders_ & first) && frame && (frame == 0 || frame == chained_to_);
            is_chained_ |= base(word) == r1 && immediate(word) == 0 && depth_ != 0;
        } else if (destination(word) == r31 && (addi.matches(word) || ld.matches(word))) {
            r31_depth_.reset();
        } else if (destination(word) == r1 &&
                   (addi.matches(word) || ld.matches(word) || add.matches(word))) {
            move_stack(addi.matches(word) ? offset_in(base(word), immediate(word)) : std::nullopt);
        }
    }

    void call() {
        constexpr uint32_t preserved = ~0U << 14;
        holders_ &= preserved;
        is_in_lr_ = false;
    }
    // _savegpr0_N and _savefpr_N store r0 as the return address; _mcount leaves all as it was.
    void call_helper(const Instruction& call, const Image& image) {
        if (reads_program_counter(call, image)) is_in_lr_ = false;
        const std::string_view name = image.import_at(call.target);
        is_saved_ |= (holders_ & 1U << r0) &&
                     (name.starts_with("_save") || is_register_saver(call.target, image));
    }

    CallVerdict verdict() const {
        if (!depth_ && !(is_saved_ && is_chained_)) return {Doubt::unknown_stack};
        return {Doubt::none, lack_of(is_saved_, is_chained_)};
    }

private:
    static constexpr Opcode mflr{0x7c0802a6, 0xfc1fffff}, mtlr{0x7c0803a6, 0xfc1fffff},
        bitwise_or{0x7c000378, 0xfc0007fe};

    // A register plus an offset, counted from r1 as it was on entry.
    std::optional<int64_t> offset_in(unsigned reg, int64_t offset = 0) const {
        const std::optional<int64_t> depth = reg == r1    ? depth_
                                             : reg == r31 ? r31_depth_
                                                          : std::nullopt;
        return depth ? std::optional(*depth + offset) : std::nullopt;
    }
    // Going back up from an inner frame leads to one that has its chain already.
    void move_stack(std::optional<int64_t> depth) {
        is_chained_ = is_chained_ && depth && depth_ && *depth < 0 && *depth >= *depth_;
        depth_ = depth;
    }

    std::optional<int64_t> depth_ = 0;              // of r1, from where it was on entry
    std::optional<int64_t> r31_depth_, chained_to_; // likewise
    uint32_t holders_ = 0; // a bit for each register that got the return address
    bool is_in_lr_ = true, is_saved_ = false, is_chained_ = false;
};

} // namespace

void check_frames(CheckJob& job) {
    check_link_register_frames(job, {.kernel_flag = {},
                                     .links_frame = links_frame,
                                     .lack = lack,
                                     .trace = trace_calls<ChainedFrame>,
                                     .needs_no_frame = needs_no_frame});
}

} // namespace perfplug::powerpc
