// SPDX-License-Identifier: MIT
// Before V8 14, Maglev's code has no source positions. It only says which frames the interpreter
// would have at each point where it may be deoptimised: its calls, and its branches to an exit.
#include <map>

#include "common/runtimes/v8/code.h"

namespace perfplug::js {
namespace {

// A line in each function, outermost first.
using Path = std::vector<CodeMap::Site>;

// Code between two points is only known to be in a function that holds both.
CodeMap::Site site_between(const Path& before, const Path& after) {
    size_t depth = 1;
    while (depth < std::min(before.size(), after.size()) &&
           before[depth].inlining == after[depth].inlining)
        ++depth;
    return after[depth - 1];
}

} // namespace

// The table follows the instructions, and the size of all tables follows theirs.
std::vector<Safepoint> CodeReader::read_safepoints(const Object& object, const Code& code) const {
    const uint32_t size = object.u32(heap_.layout.code.size + sizeof(uint32_t));
    return decode_safepoints(heap_.memory.bytes(code.start + code.size, size),
                             heap_.layout.safepoint_length);
}

void CodeReader::map_by_translations(Deoptimization& data, std::span<const Safepoint> safepoints,
                                     Code& code) {
    const Layout& layout = heap_.layout;
    CodeMap& map = *code.map;
    const auto translations =
        decode_translations(heap_.byte_array(data.field(0)), *layout.translations);

    HashMap<int32_t, std::vector<PositionRow>> positions; // by literal
    const auto line_of = [&](const TranslatedFrame& frame) {
        const Function& function = function_of(data, frame.function);
        const auto [rows, is_new] = positions.try_emplace(frame.function);
        if (const Tagged bytecode = is_new ? functions_.bytecode_of(function.shared) : 0)
            rows->second = functions_.positions_in(heap_.read(bytecode));
        return function.script->line_at(
            frame.bytecode_offset < 0 ? function.start
                                      : position_at(rows->second, frame.bytecode_offset).position);
    };

    HashMap<std::array<int32_t, 3>, int32_t> inlinings; // by the call and its function
    const auto path_at = [&](uint32_t entry) {
        const auto found = translations.find(data.translation_of(entry));
        verify(found != translations.end() && !found->second.empty() &&
                   function_of(data, found->second[0].function).shared.self == code.shared,
               "a translation starts with its code's function");
        Path path;
        const TranslatedFrame* caller = nullptr;
        for (const TranslatedFrame& frame : found->second) {
            int32_t inlining = -1;
            if (caller) {
                const auto [known, is_new] = inlinings.try_emplace(
                    std::array{path.back().inlining, caller->bytecode_offset, frame.function});
                if (is_new)
                    known->second =
                        map.add_inlining(function_of(data, frame.function), path.back());
                inlining = known->second;
            }
            path.push_back({inlining, line_of(frame)});
            caller = &frame;
        }
        return path;
    };

    std::map<uint32_t, uint32_t> points; // entries, by the offset at which their instruction ends
    for (const Safepoint& call : safepoints) points[call.return_offset] = call.entry;
    HashMap<uint64_t, uint32_t> entries_by_exit;
    for (uint32_t entry = 0; entry < data.entry_count(); ++entry)
        entries_by_exit[data.offset_of(entry)] = entry;
    std::vector<Instruction> instructions;
    arch_.decoder.decode({instructions_of(code)}, instructions);
    for (const Instruction& instruction : instructions)
        if (const auto exit = entries_by_exit.find(instruction.target);
            exit != entries_by_exit.end() && instruction.via == Instruction::Via::direct)
            points.emplace(instruction.end(), exit->second);

    Path before{{}};
    uint32_t start = 0;
    for (const auto& [end, entry] : points) {
        Path path = path_at(entry);
        map.add_row(start, site_between(before, path));
        map.add_row(end - 1, path.back());
        before = std::move(path);
        start = end;
    }
    if (!points.empty()) map.add_row(start, before[0]);
}

} // namespace perfplug::js
