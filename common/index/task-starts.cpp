// SPDX-License-Identifier: MIT
// The index's answer on where a task starts that clone() has given a stack of its own. The CFI
// there is its parent's or absent, and so would find a caller in whatever the new stack holds.
#include "common/index/binary-index.h"

namespace perfplug {
namespace {

// Such code is assembly, and short: these many bytes before the system call, and after it.
constexpr uint64_t clone_reach = 96;

std::string_view text_before(const ElfView& elf, uint64_t address) {
    const Bytes here = elf.bytes_at(address);
    if (here.empty()) return {};
    const uint64_t offset = here.data() - elf.image().data(), size = std::min(offset, clone_reach);
    return text_of(elf.image()).substr(offset - size, size);
}

bool holds_any(std::string_view code, std::span<const std::string_view> instructions) {
    return std::ranges::any_of(instructions, [&](std::string_view instruction) {
        return code.find(instruction) != code.npos;
    });
}

// In a function whose role is to clone.
AfterClone after_runtimes_clone(const BinaryIndex& code, uint64_t address) {
    const Function* function = code.functions().at(address);
    if (!function) return AfterClone::neither;
    const auto& instructions = code.body(*function).instructions();
    const auto parents_last =
        std::ranges::find(instructions, Instruction::Flow::returns, &Instruction::flow);
    if (parents_last == instructions.end() || address >= parents_last->end())
        return AfterClone::new_task;
    const std::string_view call = code.arch().abi.frame_layout.clone.instruction;
    const std::string_view before =
        text_of(code.elf().bytes_at(function->start)).substr(0, address - function->start);
    return call.empty() || before.find(call) == before.npos ? AfterClone::neither
                                                            : AfterClone::either;
}

} // namespace

AfterClone BinaryIndex::after_clone(uint64_t address) const {
    if (role_at(address) == FunctionRole::clones) return after_runtimes_clone(*this, address);
    const CloneCall& clone = arch_.abi.frame_layout.clone;
    if (clone.instruction.empty()) return AfterClone::neither;
    const std::string_view before = text_before(elf_, address);
    // Nearly no code has one, which a search forwards shows far sooner.
    if (before.find(clone.instruction) == before.npos) return AfterClone::neither;
    const size_t found = before.rfind(clone.instruction);
    const uint64_t call = address - before.size() + found, after = call + clone.instruction.size();

    std::string_view arguments = text_before(elf_, call);
    if (const size_t earlier = arguments.rfind(clone.instruction); earlier != arguments.npos)
        arguments.remove_prefix(earlier);
    if (holds_any(arguments, clone.loads_clone) ? holds_any(arguments, clone.clears_stack)
                                                : !holds_any(arguments, clone.loads_clone3))
        return AfterClone::neither;

    const auto text_at = [&](uint64_t start) {
        const Bytes bytes = elf_.bytes_at(start);
        return Text{bytes.first(std::min<uint64_t>(bytes.size(), clone_reach)), start,
                    elf_.order()};
    };
    const uint64_t child = arch_.decoder.after_clone_tests(text_at(after), true),
                   parent = arch_.decoder.after_clone_tests(text_at(after), false);
    if (child == parent) return AfterClone::neither;

    const auto is_framed = [&](uint64_t at) {
        return rule_at(at, At::instruction).state == FrameState::framed;
    };
    const auto drops_frame_pointer = [&](const Instruction& instruction) {
        return instruction.frame_pointer == Instruction::FramePointer::overwritten &&
               (is_framed(instruction.address) || !is_framed(instruction.end())); // no prologue
    };

    // The stack that is passed may be null. Then the child is plain compiled code, with callers.
    bool has_new_stack = false;
    std::vector<Instruction> start;
    arch_.decoder.decode(text_at(child), start);
    for (const Instruction& instruction : start) {
        has_new_stack = has_new_stack || instruction.via == Instruction::Via::pointer ||
                        drops_frame_pointer(instruction);
        if (instruction.flow == Instruction::Flow::goes_on) continue;
        if (!has_new_stack || instruction.flow == Instruction::Flow::returns) break;
        if (address < std::min(child, parent)) return AfterClone::either;
        return child <= address && address < instruction.end() ? AfterClone::new_task
                                                               : AfterClone::neither;
    }
    return AfterClone::neither;
}

} // namespace perfplug
