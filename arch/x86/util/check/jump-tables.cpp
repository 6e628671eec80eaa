// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/jump-tables.h"

#include "common/base/sorted.h"

namespace perfplug::x86::validator {
namespace {

using namespace check;

class Slicer {
public:
    const Trail& trail;
    absl::FunctionRef<DecodedInstruction(StepId)> instruction_of;
    int64_t steps_left = 1 << 15;
    int writes_left = 24;

    // NOLINTBEGIN(misc-no-recursion): writes_left bounds it
    SlicedValue read(const Operand& operand, StepId step) {
        if (operand.type == Operand::Type::immediate)
            return constant(instruction_of(step).immediate());
        if (operand.type == Operand::Type::memory) {
            const SlicedValue address = address_of(operand, step);
            if (address.kind != Kind::into_table) return {};
            return {Kind::table_entry, operand.size, address.number};
        }
        const SlicedValue value = in_register(operand.reg, step);
        return operand.size == word_size || operand.size == value.width ? value : SlicedValue();
    }

private:
    using Kind = SlicedValue::Kind;

    static SlicedValue constant(uint64_t number) { return {Kind::constant, 0, number}; }

    // A small constant is more likely the first value of an index than the address of a table.
    static bool is_address(const SlicedValue& value) {
        constexpr int64_t page = 4096;
        return value.kind == Kind::constant &&
               (int64_t(value.number) >= page || int64_t(value.number) < -page);
    }

    static SlicedValue sum(SlicedValue a, SlicedValue b) {
        if (a.kind == Kind::constant && (b.kind != Kind::constant || is_address(a)))
            std::swap(a, b);
        if (b.kind != Kind::constant) return {};
        if (a.kind == Kind::into_table) return {a.kind, 0, a.number + b.number};
        if (!is_address(b)) return {};
        if (a.kind != Kind::table_entry || a.origin != 0) return {Kind::into_table, 0, b.number};
        return {a.kind, a.width, a.number, b.number};
    }

    SlicedValue address_of(const Operand& memory, StepId step) {
        const DecodedInstruction instruction = instruction_of(step);
        const uint64_t displacement = instruction.displacement();
        if (memory.reg == rip) return constant(instruction.end() + displacement);
        if (memory.reg == rsp || memory.reg == opaque_register || memory.index == opaque_register)
            return {};
        const bool has_index = memory.index != no_register;
        const SlicedValue base = in_register(memory.reg, step),
                          index =
                              memory.is_scaled ? SlicedValue() : in_register(memory.index, step);
        if (is_address(base)) {
            const SlicedValue start = constant(base.number + displacement);
            return has_index ? sum(index, start) : start;
        }
        if (is_address(index)) return sum(base, constant(index.number + displacement));
        if (has_index) return sum({}, constant(displacement));
        return displacement == 0 ? base : sum(base, constant(displacement));
    }

    // As it is before that step.
    SlicedValue in_register(uint8_t reg, StepId step) {
        if (reg >= register_count || reg == rsp || --writes_left < 0) return {};
        do step = trail[step].previous;
        while (step != no_step && !(trail[step].writes >> reg & 1) && --steps_left > 0);
        if (step == no_step || steps_left <= 0) return {};

        const DecodedInstruction writer = instruction_of(step);
        SlicedValue value;
        switch (writer.op) {
        case Op::zero: return constant(0);
        case Op::move:
        case Op::extend: value = read(writer.second, step); break;
        case Op::lea: value = address_of(writer.second, step); break;
        case Op::add: value = sum(read(writer.first, step), read(writer.second, step)); break;
        default: return {};
        }
        const bool is_whole =
            writer.first.size == word_size ||
            (writer.first.size == sizeof(uint32_t) && value.kind != Kind::into_table);
        return is_whole ? value : SlicedValue();
    }
    // NOLINTEND(misc-no-recursion)
};

std::optional<uint64_t> read_entry(const Image& image, const SlicedValue& entry, uint64_t address) {
    if (entry.width == sizeof(uint64_t)) {
        const std::optional<uint64_t> pointer = image.pointer_at(address);
        return pointer ? std::optional(entry.origin + *pointer) : std::nullopt;
    }
    const Bytes bytes = image.bytes_at(address);
    if (entry.width != sizeof(int32_t) || bytes.size() < sizeof(int32_t)) return std::nullopt;
    return entry.origin + load<int32_t>(bytes.data(), std::endian::little);
}

} // namespace

SlicedValue slice(const Operand& operand, StepId step, const Trail& trail,
                  absl::FunctionRef<DecodedInstruction(StepId)> instruction_of, int64_t& budget) {
    constexpr int64_t cheaper = 32; // a step back, than a step forward
    Slicer slicer{trail, instruction_of};
    const int64_t allowed = slicer.steps_left;
    const SlicedValue value = slicer.read(operand, step);
    budget -= (allowed - slicer.steps_left) / cheaper;
    return value;
}

// Without a test of the index, nothing states a table's length. It ends where code refers to
// something else, or with the first entry that can't be one of this function's labels.
std::vector<uint64_t> table_targets(const FileFacts& facts, const SlicedValue& entry,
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
                                     (entry.origin != 0 || !targets.empty());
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

std::vector<uint64_t> possible_targets(const FileFacts& facts, const CheckedFunction& function,
                                       const CheckedFunction& root) {
    std::vector<uint64_t> tables;
    const Bytes code = facts.image.bytes_at(function.start).first(function.end - function.start);
    FormDecoder::shared(Mode::bits64)
        .sweep(code, function.start, [&](const DecodedInstruction& instruction) {
            if (const uint64_t address = facts.survey.reference_of(instruction))
                if (!function.contains(address)) tables.push_back(address);
        });
    std::ranges::sort(tables);
    drop_repeats(tables);

    std::vector<uint64_t> targets = facts.survey.labels_taken_in(function);
    for (const uint64_t table : tables) {
        for (const bool is_relative : {true, false}) {
            const SlicedValue entry{SlicedValue::Kind::table_entry,
                                    uint8_t(is_relative ? sizeof(int32_t) : sizeof(uint64_t)),
                                    table, is_relative ? table : 0};
            const std::vector<uint64_t> more =
                table_targets(facts, entry, max_table_entries, function, root);
            targets.insert(targets.end(), more.begin(), more.end());
        }
    }
    return targets;
}

} // namespace perfplug::x86::validator
