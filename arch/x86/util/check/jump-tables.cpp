// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/jump-tables.h"

#include "common/base/sorted.h"

namespace perfplug::x86::validator {
namespace {

using namespace check;

std::optional<uint64_t> read_entry(const Image& image, const Value& entry, uint64_t address) {
    const uint64_t origin = entry.has_origin ? entry.origin() : 0;
    if (entry.width == sizeof(uint64_t)) {
        const std::optional<uint64_t> pointer = image.pointer_at(address);
        return pointer ? std::optional(origin + *pointer) : std::nullopt;
    }
    const Bytes bytes = image.bytes_at(address);
    if (entry.width != sizeof(int32_t) || bytes.size() < sizeof(int32_t)) return std::nullopt;
    return origin + load<int32_t>(bytes.data(), std::endian::little);
}

} // namespace

// Without a test of the index, nothing states a table's length. It ends where code refers to
// something else, or with the first entry that can't be one of this function's labels.
std::vector<uint64_t> table_targets(const FileFacts& facts, const Value& entry,
                                    uint64_t max_entries, const CheckedFunction& function,
                                    const CheckedFunction& root) {
    const uint64_t room = facts.survey.next_reference(entry.number) - entry.number;
    const uint64_t count = std::min(room / std::max<uint8_t>(entry.width, 1), max_entries);
    const bool is_bounded = max_entries < max_table_entries;
    std::vector<uint64_t> targets;
    for (uint64_t index = 0; index < count; ++index) {
        const std::optional<uint64_t> target =
            read_entry(facts.image, entry, entry.number + index * entry.width);
        if (!target) break;
        if (!function.contains(*target) && !root.contains(*target)) {
            // Compilers send the cases that can't happen to the end of the function.
            if (*target == function.end || *target == root.end) continue;
            // Or to an empty cold part, which is wherever the next one starts.
            if (is_bounded && !facts.functions.at(*target)) continue;
            const CheckedFunction* other = facts.functions.at(*target);
            if (!other) break;
            // A nameless part looks like a function if it starts without a frame.
            const bool may_be_part = other->name.empty() && !facts.survey.is_called(other->start) &&
                                     (entry.has_origin || !targets.empty());
            if (!other->is_cold_part && (may_be_part || is_bounded)) continue;
            if (!other->is_cold_part) break;
        } else if (*target == root.start) {
            break; // a table of functions
        }
        if (!facts.survey.is_instruction(*target)) break;
        if (targets.empty() || targets.back() != *target) targets.push_back(*target);
    }
    return targets;
}

std::vector<uint64_t> possible_targets(const FileFacts& facts, FormDecoder& decoder,
                                       const CheckedFunction& function,
                                       const CheckedFunction& root) {
    std::vector<uint64_t> tables;
    const Bytes code = facts.image.bytes_at(function.start).first(function.end - function.start);
    decoder.sweep(code, function.start, [&](const DecodedInstruction& instruction) {
        if (const uint64_t address = facts.survey.reference_of(instruction))
            if (!function.contains(address)) tables.push_back(address);
    });
    std::ranges::sort(tables);
    drop_repeats(tables);

    std::vector<uint64_t> targets = facts.survey.labels_taken_in(function);
    for (const uint64_t table : tables) {
        for (const bool is_relative : {true, false}) {
            const Value entry{.kind = Value::Kind::table_entry,
                              .width = uint8_t(is_relative ? sizeof(int32_t) : sizeof(uint64_t)),
                              .has_origin = is_relative,
                              .number = table};
            const std::vector<uint64_t> more =
                table_targets(facts, entry, max_table_entries, function, root);
            targets.insert(targets.end(), more.begin(), more.end());
        }
    }
    return targets;
}

} // namespace perfplug::x86::validator
