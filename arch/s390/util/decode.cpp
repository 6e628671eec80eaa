// SPDX-License-Identifier: MIT
#include "arch/s390/util/hooks.h"
#include "common/disassembly/capstone.h"

namespace perfplug::s390 {
namespace {

// An opcode is the first byte and, for some of those, half of the second, all of it, or the last.
enum Operation : uint16_t {
    invalid = 0x0000,
    bcr = 0x0700,
    basr = 0x0d00,
    la = 0x4100,
    bc = 0x4700,
    bas = 0x4d00,
    std_ = 0x6000,
    brxh = 0x8400,
    brxle = 0x8500,
    brc = 0xa704,
    bras = 0xa705,
    brct = 0xa706,
    brctg = 0xa707,
    aghi = 0xa70b,
    lgdr = 0xb3cd,
    lgr = 0xb904,
    agr = 0xb908,
    sgr = 0xb909,
    agrk = 0xb9e8,
    sgrk = 0xb9e9,
    larl = 0xc000,
    brcl = 0xc004,
    brasl = 0xc005,
    agfi = 0xc208,
    brcth = 0xcc06,
    lg = 0xe304,
    ag = 0xe308,
    stg = 0xe324,
    lay = 0xe371,
    lmg = 0xeb04,
    brxhg = 0xec44,
    brxlg = 0xec45,
    cgrj = 0xec64,
    clgrj = 0xec65,
    crj = 0xec76,
    clrj = 0xec77,
    cgij = 0xec7c,
    clgij = 0xec7d,
    cij = 0xec7e,
    clij = 0xec7f,
};

constexpr unsigned never = 0, always = 15; // the masks of a branch

constexpr size_t size_of(uint8_t first_byte) {
    return first_byte < 0x40 ? 2 : first_byte < 0xc0 ? 4 : 6;
}

// The fields of one whole instruction.
struct Fields {
    Bytes bytes;

    Operation operation() const {
        const unsigned high = bytes[0] << 8;
        switch (bytes[0]) {
        case 0xa7:
        case 0xc0:
        case 0xc2:
        case 0xcc: return Operation(high | second());
        case 0xb3:
        case 0xb9: return Operation(high | bytes[1]);
        case 0xe3:
        case 0xeb:
        case 0xec: return Operation(high | bytes[5]);
        default: return Operation(high);
        }
    }
    unsigned first() const { return bytes[1] >> 4; }   // a register or a mask
    unsigned second() const { return bytes[1] & 0xf; } // a register or an index
    unsigned base() const { return bytes[2] >> 4; }
    unsigned result() const { return bytes[3] >> 4; } // after an opcode of two bytes
    int64_t number16() const { return load<int16_t>(&bytes[2], std::endian::big); }
    int64_t number32() const { return load<int32_t>(&bytes[2], std::endian::big); }
    int64_t offset() const { return number16() & 0xfff; }
    int64_t long_offset() const { return sign_extended(bytes[4], 8) * 4096 + offset(); }
};

// With another register these only learn their own address, or call a thunk.
bool is_call(Fields fields) {
    const Operation operation = fields.operation();
    return fields.first() == r14 && (operation == brasl || operation == bras || operation == bas ||
                                     (operation == basr && fields.second() != 0));
}

// The back chain stands in for a frame pointer. Moving r15 down leaves it at a word that holds
// anything, until the function stores the old r15 there.
FramePointer effect_on_back_chain(Fields fields) {
    constexpr int64_t packed_back_chain = 152; // the kernel's own layout
    const auto move_by = [&](int64_t distance) {
        return fields.first() != r15 ? FramePointer::kept
               : distance < 0        ? FramePointer::overwritten
                                     : FramePointer::restored;
    };
    switch (fields.operation()) {
    case aghi: return move_by(fields.number16());
    case agfi: return move_by(fields.number32());
    case lay: return move_by(fields.long_offset());
    case la:
    case lg: return move_by(0);
    case lmg: return fields.second() == r15 ? FramePointer::restored : FramePointer::kept;
    case lgdr: return fields.result() == r15 ? FramePointer::restored : FramePointer::kept;
    case lgr:
    case agr:
    case agrk:
    case sgrk:
    case sgr: return fields.result() == r15 ? FramePointer::overwritten : FramePointer::kept;
    case std_: // a leaf keeps the old r15 in a floating-point register
        return fields.base() == r15 && fields.second() == 0 && fields.offset() == 0
                   ? FramePointer::set_up
                   : FramePointer::kept;
    case stg:
        return fields.base() == r15 && fields.second() == 0 &&
                       (fields.long_offset() == 0 || fields.long_offset() == packed_back_chain)
                   ? FramePointer::set_up
                   : FramePointer::kept;
    default: return FramePointer::kept;
    }
}

Instruction decode_one(Fields fields, uint64_t address, bool follows_sum) {
    Instruction result{.address = address,
                       .size = uint8_t(fields.bytes.size()),
                       .frame_pointer = effect_on_back_chain(fields)};
    const Operation operation = fields.operation();
    const auto go = [&](Flow flow, Via via, int64_t halfwords = 0) {
        result.flow = flow;
        result.via = via;
        if (via == Via::direct) result.target = address + 2 * halfwords;
        return result;
    };
    const bool has_mask =
        operation == bcr || operation == bc || operation == brc || operation == brcl;
    result.is_padding = has_mask && fields.first() == never;
    if (result.is_padding) return result;
    const Flow masked = fields.first() == always ? Flow::jump : Flow::branch;

    switch (operation) {
    case invalid: return go(Flow::stops, Via::none);
    case larl: result.target = address + 2 * fields.number32(); return result;
    case brasl: return is_call(fields) ? go(Flow::call, Via::direct, fields.number32()) : result;
    case bras: return go(is_call(fields) ? Flow::call : Flow::jump, Via::direct, fields.number16());
    case basr:
    case bas: return is_call(fields) ? go(Flow::call, Via::pointer) : result;
    case brcl: return go(masked, Via::direct, fields.number32());
    case brcth: return go(Flow::branch, Via::direct, fields.number32());
    case brc:
        // A trap is a branch into its own second half.
        if (fields.number16() == 1)
            return masked == Flow::jump ? go(Flow::stops, Via::none) : result;
        return go(masked, Via::direct, fields.number16());
    // A switch jumps to the sum of a table's address and entry.
    case bc: return go(masked, fields.second() && fields.base() ? Via::table : Via::pointer);
    case bcr:
        if (fields.second() == 0) return result; // a memory barrier
        if (fields.second() != r14) return go(masked, follows_sum ? Via::table : Via::pointer);
        return go(masked == Flow::jump ? Flow::returns : Flow::maybe_returns, Via::none);
    case brct:
    case brctg:
    case brxh:
    case brxle:
    case brxhg:
    case brxlg:
    case cgrj:
    case clgrj:
    case crj:
    case clrj:
    case cgij:
    case clgij:
    case cij:
    case clij: return go(Flow::branch, Via::direct, fields.number16());
    default: return result;
    }
}

} // namespace

void decode(const Text& text, std::vector<Instruction>& instructions) {
    bool follows_sum = false;
    for (Bytes rest = text.bytes; !rest.empty() && size_of(rest[0]) <= rest.size();) {
        const Fields fields{rest.first(size_of(rest[0]))};
        instructions.push_back(
            decode_one(fields, text.address + text.bytes.size() - rest.size(), follows_sum));
        follows_sum = fields.operation() == agr || fields.operation() == ag;
        rest = rest.subspan(fields.bytes.size());
    }
}

bool follows_call(const ElfView& elf, uint64_t address) {
    for (const size_t size : {6, 2, 4}) {
        const Bytes bytes = elf.bytes_at(address - size);
        if (bytes.size() >= size && size_of(bytes[0]) == size && is_call({bytes.first(size)}))
            return address % 2 == 0;
    }
    return false;
}

// larl %r1, SLOT; lg %r1, 0(%r1); and soon br %r1. The entry that calls the dynamic linker loads
// another word.
std::vector<Stub> find_stubs(const ElfView& elf) {
    constexpr std::string_view larl_r1 = "\xc0\x10", load_r1{"\xe3\x10\x10\0\0\x04", 6};
    constexpr size_t larl_size = 6, smallest_stub = 16;
    return find_plt_stubs(
        elf, smallest_stub, [&](Bytes code, uint64_t address) -> std::optional<uint64_t> {
            if (code.size() < smallest_stub || !text_of(code).starts_with(larl_r1) ||
                !text_of(code).substr(larl_size).starts_with(load_r1))
                return std::nullopt;
            return address + 2 * Fields{code}.number32();
        });
}

Disassembly disassemble(const Text& text, unsigned) {
    const auto size_by_halfword = [](uint32_t first) { return size_of(first >> 8); };
    return disassemble_as({.arch = CS_ARCH_SYSZ, .unit = 2, .size_of = size_by_halfword},
                          {text.bytes, text.address, std::endian::big});
}

} // namespace perfplug::s390
