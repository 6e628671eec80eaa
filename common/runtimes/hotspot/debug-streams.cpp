// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/debug-streams.h"

#include "common/runtimes/process-memory.h"

namespace perfplug::jvm {
namespace {

// Each byte counts 64 times as much as the one before, and a low one is the last.
uint32_t read_number(Cursor& stream, NumberCode code) {
    constexpr unsigned longest = 5, bits = 6, first_high_byte = 192;
    const unsigned excluded = code == NumberCode::without_zeros;
    uint32_t sum = 0;
    for (unsigned i = 0; i < longest; ++i) {
        const uint8_t byte = stream.u8();
        verify(byte >= excluded, "a number has no zero byte");
        sum += (byte - excluded) << (bits * i);
        if (byte < first_high_byte) break;
    }
    return sum;
}

// The lowest bit is the sign.
uint32_t read_difference(Cursor& stream, NumberCode code) {
    const uint32_t number = read_number(stream, code);
    return (number >> 1) ^ -(number & 1);
}

} // namespace

// Most steps fit a byte, with five bits for the bci and three for the line.
std::vector<LineStart> decode_lines(Bytes table, NumberCode code) {
    constexpr uint8_t end = 0, long_step = 0xff;
    std::vector<LineStart> lines;
    Cursor stream(table, std::endian::native);
    LineStart at;
    for (uint8_t step = stream.u8(); step != end; step = stream.u8()) {
        at.bci += step == long_step ? read_difference(stream, code) : step >> 3;
        at.line += step == long_step ? read_difference(stream, code) : step & 7;
        lines.push_back(at);
    }
    std::ranges::stable_sort(lines, {}, &LineStart::bci);
    return lines;
}

uint32_t line_at(std::span<const LineStart> lines, uint32_t bci) {
    const auto next = std::ranges::upper_bound(lines, bci, {}, &LineStart::bci);
    return next == lines.begin() ? 0 : next[-1].line;
}

// A scope is its caller's offset, its method, its bci plus one, and the offsets of three lists of
// values. The bci -1 is the method's entry.
std::vector<Scope> decode_scopes(Bytes scopes, uint32_t offset, NumberCode code) {
    constexpr size_t deepest = 256;
    std::vector<Scope> found;
    while (offset) {
        Cursor stream(scopes, std::endian::native, offset);
        const uint32_t caller = read_number(stream, code);
        verify(caller < offset && found.size() < deepest, "a scope comes after its caller's");
        Scope& scope = found.emplace_back();
        scope.method = read_number(stream, code);
        scope.bci = std::max(read_number(stream, code), 1U) - 1;
        for (int list = 0; list < 3; ++list) scope.has_values |= read_number(stream, code) != 0;
        offset = caller;
    }
    return found;
}

} // namespace perfplug::jvm
