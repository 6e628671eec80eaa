// SPDX-License-Identifier: MIT
// A frame record is x29 and x30 side by side on the stack, with x29 pointing at them.
#include "arch/arm64/util/hooks.h"
#include "arch/arm64/util/opcodes.h"
#include "common/check/kernel-table.h"
#include "common/check/link-register-check.h"

namespace perfplug::arm64 {
namespace {

using namespace check;

constexpr std::string_view no_record = "no frame record",
                           record_not_linked = "x29 does not point at the frame record";

std::string_view lack(const CfiRow& row, bool is_linked) {
    using Kind = RegisterRule::Kind;
    const RegisterRule record = row.rule(x29), link = row.rule(x30);
    if (record.kind != Kind::at_offset || link.kind != Kind::at_offset ||
        uint64_t(link.operand) - record.operand != sizeof(uint64_t))
        return no_record;
    return is_linked || row.cfa().is(x29, int64_t(-uint64_t(record.operand))) ? ""
                                                                              : record_not_linked;
}

bool stores_record(uint32_t word) {
    constexpr Opcode stp{0xa8000000, 0xfe400000};
    return stp.matches(word) && destination(word) == x29 && second_of_pair(word) == x30 &&
           base(word) == sp;
}

bool is_trap(uint32_t word) {
    constexpr Opcode udf{0, 0xffff0000}, eret{0xd69f03e0};
    return brk.matches(word) || udf.matches(word) || eret.matches(word);
}

CallVerdict verdict(const TracedFrame& frame) {
    const FrameState state = frame.state();
    if (state == FrameState::framed) return {Doubt::none};
    if (state == FrameState::outermost) return {Doubt::start_up};
    const bool has_saved_x29 = frame.has_stored(TracedValue::Kind::callers_frame_pointer);
    // A caller with a convention of its own may have stored the record.
    const bool is_callers_record =
        !has_saved_x29 && frame[x29].is_address() && frame[x29].offset > 0;
    if (is_callers_record || (!frame.depth() && state != FrameState::frameless))
        return {Doubt::unknown_stack};
    return {Doubt::none, has_saved_x29 ? record_not_linked : no_record};
}

// Rows of: original, replacement or callback, feature:16, their two lengths
void add_alternatives(const Image& image, std::vector<HiddenJump>& jumps) {
    constexpr size_t row_size = 12, lengths_at = 10;
    for (const TableRow& row : read_kernel_table(image, ".altinstructions", {row_size})) {
        jumps.push_back({row.site(), row.site() + row.field<uint8_t>(lengths_at)});
        const Bytes bytes = image.bytes_at(row.target());
        const size_t length = std::min<size_t>(bytes.size(), row.field<uint8_t>(lengths_at + 1));
        std::vector<Instruction> replacement;
        decode({bytes.first(length), row.target()}, replacement);
        for (const Instruction& jump : replacement)
            if (jump.via == Via::direct && jump.flow != Flow::call)
                jumps.push_back({row.site(), jump.target});
    }
}

// A call of the next instruction only reads the program counter, or fills a predictor.
bool is_call_of_next(const Instruction& call, const Image&) {
    return call.via == Via::direct && call.target == call.end();
}

} // namespace

void check_frames(CheckJob& job) {
    check_link_register_frames(job, {.kernel_flag = "CONFIG_FRAME_POINTER=y",
                                     .is_code_little_endian = true,
                                     .has_typed_fixups = true,
                                     .effects_of = effects_of,
                                     .is_trap = is_trap,
                                     .verdict = verdict,
                                     .lack = lack,
                                     .needs_no_frame = is_call_of_next,
                                     .starts_frame = stores_record,
                                     .add_hidden_jumps = add_alternatives});
}

} // namespace perfplug::arm64
