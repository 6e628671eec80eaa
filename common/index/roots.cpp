// SPDX-License-Identifier: MIT
// The index's answers on where a stack can begin: a program, a thread, a coroutine or a signal
// handler.
#include "common/index/binary-index.h"

namespace perfplug {
namespace {

// A program has a fixed address or names its loader. The loader, like a static PIE, needs nothing.
bool is_started_by_kernel(const ElfView& elf) {
    const auto has_segment = [&](uint32_t type) {
        return std::ranges::count(elf.segments(), type, &GElf_Phdr::p_type) > 0;
    };
    if (!elf.entry()) return false;
    if (elf.type() == ET_EXEC || has_segment(PT_INTERP)) return true;
    // A vDSO may have an entry point too, but has no data.
    const auto holds_data = [](const GElf_Phdr& segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & PF_W);
    };
    const Section* dynamic = elf.section_of_type(SHT_DYNAMIC);
    if (!dynamic || std::ranges::none_of(elf.segments(), holds_data)) return false;
    const unsigned word = elf.word_size();
    for (Cursor tags(elf.contents(*dynamic), elf.order()); tags.remaining() >= size_t{2} * word;
         tags.skip(word))
        if ((word == sizeof(uint64_t) ? tags.u64() : tags.u32()) == DT_NEEDED) return false;
    return true;
}

} // namespace

// The first test spares other files the reading of their links.
bool BinaryIndex::is_c_library() const {
    return is_c_library_.get([&] {
        return defines_symbol(elf_, start_main_name) && !links().exported(start_main_name).empty();
    });
}

bool BinaryIndex::is_loader() const {
    return !links().exported("_dl_debug_state").empty();
}

bool BinaryIndex::has_entry_point() const {
    return has_entry_point_.get([&] { return is_started_by_kernel(elf_); });
}

// The dynamic linker's entry point has no CFI, and no symbol once it is stripped.
bool BinaryIndex::is_near_entry_point(uint64_t address) const {
    constexpr uint64_t longest_entry_code = 128;
    return address - arch_.abi.entry_point(elf_, elf_.entry()) < longest_entry_code &&
           has_entry_point();
}

// The C library's, by name; in a stripped static program, whatever the entry point calls.
const Function* BinaryIndex::start_main() const {
    return start_main_.get([&]() -> const Function* {
        if (is_c_library())
            return functions_.at(links().exported(start_main_name)[0].definition.address);
        if (elf_.section(".interp") || !has_entry_point() || links().exports_any()) return nullptr;
        const Function* entry = functions_.at(arch_.abi.entry_point(elf_, elf_.entry()));
        return entry && !exits(*entry).empty() ? functions_.at(exits(*entry).back().target)
                                               : nullptr;
    });
}

bool BinaryIndex::is_declared_root(const Function& function) const {
    return (function.contains(arch_.abi.entry_point(elf_, elf_.entry())) && has_entry_point()) ||
           role_at(function.start) == FunctionRole::root;
}

bool BinaryIndex::is_root(const Function& function) const {
    if (is_declared_root(function)) return true;
    if (table_ && table_->function_at(function.start)) return false;
    // Without a C library, the entry point calls main() itself.
    if (&function == start_main()) return is_c_library() || !returns(function);
    return start_main() &&
           functions_.memos_of(function).is_root.get([&] { return is_thread_root(function); });
}

// glibc's __libc_start_call_main and start_thread have no names once it is stripped. Both run a
// pointer and never return, and no function but __libc_start_main calls them.
bool BinaryIndex::is_thread_root(const Function& function) const {
    const auto runs_pointer = [](const Exit& exit) {
        return exit.return_address && exit.via == Instruction::Via::pointer;
    };
    if (is_unsearchable() || returns(function) ||
        std::ranges::none_of(exits(function), runs_pointer))
        return false;
    const auto calls_it = [&](const Function* caller) {
        return caller && caller != &function &&
               std::ranges::any_of(exits(*caller), [&](const Exit& exit) {
                   return exit.via == Instruction::Via::direct && function.contains(exit.target) &&
                          !is_cold_part(*caller);
               });
    };
    return calls_it(start_main()) ||
           std::ranges::none_of(references_to(function.start), [&](const Reference& reference) {
               return !reference.takes_address && calls_it(functions_.at(reference.from));
           });
}

bool BinaryIndex::is_dead_end(uint64_t address) const {
    using Flow = Instruction::Flow;
    constexpr size_t most_instructions = 32;
    const Function* function = functions_.at(address);
    if (!function || function->is_stub()) return false;
    const Body& code = body(*function);
    std::vector<uint64_t> reached{address};
    const auto reach = [&](uint64_t next) {
        if (!std::ranges::count(reached, next)) reached.push_back(next);
    };
    for (size_t i = 0; i < reached.size(); ++i) { // NOLINT(modernize-loop-convert): it grows
        const Instruction* instruction = code.at(reached[i]);
        if (!instruction || instruction->address != reached[i] || i == most_instructions ||
            instruction->flow == Flow::returns || instruction->flow == Flow::maybe_returns)
            return false;
        if (instruction->flow == Flow::jump || instruction->flow == Flow::branch) {
            if (instruction->via != Instruction::Via::direct) return false;
            reach(instruction->target);
        }
        if (instruction->falls_through() && instruction->end() < function->end)
            reach(instruction->end());
    }
    return true;
}

// It starts the few instructions that end the coroutine, to which nothing before it leads.
bool BinaryIndex::is_planted_return_address(uint64_t address) const {
    const Function* function = functions_.at(address);
    const FrameRow* row = row_at(address);
    const bool is_outermost = row && row->return_address.kind == RegisterRule::Kind::undefined;
    // A compiled function, such as abort(), may be on the stack as a mere pointer.
    if (!function || (row && !is_outermost && !is_blank(*row))) return false;
    const Instruction* before = body(*function).at(address - 1);
    if (before && (before->end() != address || (before->falls_through() && !before->is_padding)))
        return false;
    return is_outermost || is_dead_end(address);
}

// Runtimes flag the stubs that switch stacks, so that gdb lets the stack pointer move either way.
// A real trampoline never returns, and finds the interrupted address in the kernel's signal frame.
bool BinaryIndex::is_mistaken_for_trampoline(const FrameRow& row, uint64_t address) const {
    using Flow = Instruction::Flow;
    const Function* function = row.is_signal_frame ? functions_.at(address) : nullptr;
    if (!function) return false;
    const FrameRow* first = row_at(function->start);
    const bool starts_as_called = first && is_as_on_entry(*first);
    return std::ranges::any_of(body(*function).instructions(), [&](const Instruction& instruction) {
        return instruction.flow == Flow::returns ||
               (starts_as_called &&
                (instruction.flow == Flow::call || instruction.flow == Flow::jump));
    });
}

bool BinaryIndex::is_in_signal_trampoline(uint64_t address, bool is_return_address) const {
    // A thread that is in the system call stands just after it.
    const Function* function = functions_.at(address);
    const bool is_at_start = is_return_address || (function && function->start == address);
    const std::optional<uint64_t> found = elf_.offset_of_address(address - !is_at_start);
    if (!found) return false;
    const uint64_t offset = *found + !is_at_start;
    return std::ranges::any_of(
        arch_.abi.frame_layout.signal_trampolines, [&](std::string_view code) {
            const uint64_t before = is_at_start ? 0 : std::min<uint64_t>(code.size(), offset);
            return text_of(elf_.image()).substr(offset - before, before + code.size()).find(code) !=
                   code.npos;
        });
}

} // namespace perfplug
