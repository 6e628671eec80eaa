// SPDX-License-Identifier: MIT
// For each range of a function's instructions: the CFI rule, and what repair does to a sample
// there.
#include <array>
#include <utility>

#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "plugins/explain/instructions.h"
#include "plugins/explain/lookup.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "disassemble", nullptr, "show the instructions under each rule (default)"),
    PERFPLUG_OPTION(0, "no-disassemble", nullptr, "show only the rules"),
    PERFPLUG_END_OF_OPTIONS,
};

using Row = std::array<std::string, 6>;

// The first row is the heading.
struct RuleTable {
    std::vector<Row> rows;
    std::vector<uint64_t> ends; // of each row's range
};

constexpr std::string_view traced_mark = "*";

std::string describe(const Registers& registers, const CfaRule& cfa) {
    if (cfa.base == CfaRule::no_register) return "expression";
    return fmt::format("{}{:+}", registers.name(cfa.base), cfa.offset);
}

std::string describe(const Registers& registers, unsigned number, const RegisterRule& rule) {
    using Kind = RegisterRule::Kind;
    switch (rule.kind) {
    case Kind::undefined: return "undefined";
    case Kind::same: return "in " + registers.name(number);
    case Kind::in_register: return "in " + registers.name(rule.operand);
    case Kind::at_offset: return fmt::format("at cfa{:+}", rule.operand);
    case Kind::is_offset: return fmt::format("is cfa{:+}", rule.operand);
    default: return "expression";
    }
}

std::string_view describe(FrameState state) {
    switch (state) {
    case FrameState::framed: return "yes";
    case FrameState::frameless: return "no";
    case FrameState::doubtful: return "maybe overwritten";
    case FrameState::overwritten: return "overwritten";
    case FrameState::outermost: return "outermost";
    case FrameState::signal_return: return "signal";
    default: return "unknown";
    }
}

// The CFA, the return address and the caller's frame pointer, as CFI would give them.
std::array<std::string, 3> describe(const Arch& arch, const FrameShape& shape) {
    const Registers& registers = arch.abi.registers;
    const int64_t pushed = arch.abi.cfa_on_entry();
    const auto where = [&](FrameShape::Location location) -> std::string {
        switch (location.kind) {
        case FrameShape::Location::Kind::in_register: return "in " + registers.name(location.at);
        case FrameShape::Location::Kind::on_stack:
            return fmt::format("at cfa{:+}", location.at - pushed);
        default: return "lost";
        }
    };
    const std::optional<int32_t> base =
        shape.stack_pointer ? shape.stack_pointer : shape.frame_pointer;
    const CfaRule cfa{shape.stack_pointer ? registers.stack_pointer : registers.frame_pointer,
                      int32_t(pushed - base.value_or(0))};
    std::string found = base ? describe(registers, cfa) : "lost";
    if (const std::optional<FrameShape::Anchor>& anchor = shape.anchor) {
        const std::string name = registers.name(anchor->reg);
        found = fmt::format(
            "{}{:+}", anchor->stored_at ? fmt::format("[{}{:+}]", name, *anchor->stored_at) : name,
            pushed - anchor->offset);
    }
    return {found + std::string(traced_mark), where(shape.return_address),
            where(shape.callers_frame_pointer)};
}

// All but the range.
Row row_at(const BinaryIndex& code, uint64_t address) {
    const Registers& registers = code.arch().abi.registers;
    const FrameRule rule = code.rule_at(address);
    Row row{"",
            "no CFI",
            "-",
            "-",
            std::string(describe(rule.state)),
            std::string(code.arch().repair.describe(rule))};
    if (const auto shape = code.shape_at(address, At::instruction);
        shape && shape->state != FrameState::unknown) {
        std::ranges::copy(describe(code.arch(), *shape), row.begin() + 1);
    } else if (const std::optional<CfiRow> cfi = code.cfi().row_at(address)) {
        row[1] = describe(registers, cfi->cfa());
        row[2] = describe(registers, cfi->return_address_register(), cfi->return_address());
        RegisterRule saved = cfi->rule(registers.frame_pointer);
        if (registers.frame_pointer == registers.stack_pointer &&
            saved.kind == RegisterRule::Kind::same)
            saved = {RegisterRule::Kind::is_offset, -int32_t(registers.cfa_bias)};
        row[3] = describe(registers, registers.frame_pointer, saved);
    }
    return row;
}

RuleTable table_of(const BinaryIndex& code, const Function& function,
                   std::optional<uint64_t> asked) {
    const Registers& registers = code.arch().abi.registers;
    std::vector<Row> table{{"range", "CFA", "return address",
                            "caller's " + registers.name(registers.frame_pointer), "frame",
                            "repair"}};
    std::vector<uint64_t> ends{function.start};
    uint64_t start = 0;
    size_t asked_row = 0;
    for (const Instruction& instruction : code.body(function).instructions()) {
        // No path reaches padding, so the instructions say nothing of it.
        if (instruction.is_padding && code.shape_at(instruction.address, At::instruction) &&
            code.rule_at(instruction.address).state == FrameState::unknown)
            continue;
        Row row = row_at(code, instruction.address);
        row[0] = table.back()[0];
        if (row != table.back()) {
            start = instruction.address;
            table.push_back(row);
        }
        ends.resize(table.size());
        ends.back() = instruction.end();
        table.back()[0] = fmt::format("+{:#x}..{:#x}", start - function.start,
                                      instruction.end() - function.start);
        if (asked >= instruction.address) asked_row = table.size() - 1;
    }
    if (asked && asked_row != 0)
        table[asked_row].back() += fmt::format("  <- +{:#x}", *asked - function.start);
    return {std::move(table), std::move(ends)};
}

std::string place_in(ExplainedFile& file, uint64_t address) {
    for (const Section& section : file.code().elf().sections())
        if (file.is_object() && section.is_code() && section.contains(address))
            return fmt::format("{}+{:#x}", section.name, address - section.header.sh_addr);
    return fmt::format("{:#x}", address);
}

class Explain {
public:
    explicit Explain(Host host) : host_(host) {}

    void command(Operands operands) {
        if (operands.size() != 2)
            fail_usage("give a file and a function, as in: perfplug explain ./app main");
        const char* path = operands[0];
        ExplainedFile file(host_, path);
        const BinaryIndex& code = file.code();

        size_t encodings = 0;
        const char* separator = "";
        for (const auto& [name, function, asked] : find_functions(file, trim(operands[1]), path)) {
            host_.print("{}{} at {} in {} ({})\n\n", std::exchange(separator, "\n"),
                        printable(name), printable(place_in(file, function->start)),
                        printable(path), code.arch().abi.name);
            const RuleTable table = table_of(code, *function, asked);
            if (table.rows.size() == 1)
                fail("{} doesn't hold the code of {}; give the binary, not its debug file", path,
                     name);
            const Disassembly shown = host_.flag("no-disassemble")
                                          ? Disassembly()
                                          : disassemble_with_names(file, *function);
            encodings += std::ranges::count(shown, false, &InstructionText::is_known);
            print(table, shown, function->start);
            if (std::ranges::any_of(table.rows,
                                    [](const Row& row) { return row[1].ends_with(traced_mark); }))
                host_.print("\n{} by the instructions, since CFI is absent or says too little\n",
                            traced_mark);
        }
        if (encodings) host_.say(PERFPLUG_NOTE, "{}", explain_encodings(encodings));
    }

private:
    void print(const RuleTable& table, const Disassembly& instructions, uint64_t start) const {
        std::array<size_t, std::tuple_size_v<Row>> widths{};
        for (const Row& row : table.rows)
            for (size_t column = 0; column < row.size(); ++column)
                widths[column] = std::max(widths[column], row[column].size());
        auto next = instructions.begin();
        for (size_t at = 0; at < table.rows.size(); ++at) {
            const Row& row = table.rows[at];
            for (size_t column = 0; column + 1 < row.size(); ++column)
                host_.print("{:{}}  ", row[column], widths[column]);
            host_.print("{}\n", row.back());
            for (; next != instructions.end() && next->address < table.ends[at]; ++next)
                host_.print("  {:{}}  {}\n", fmt::format("+{:#x}", next->address - start),
                            widths[0], printable(next->text));
        }
    }

    Host host_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Explain>({
    .name = "explain",
    .summary = "show a function's CFI, and what repair does at each instruction",
    .operands = "FILE FUNCTION",
    .options = perfplug::options,
});
