// SPDX-License-Identifier: MIT
// The index's answers for functions whose CFI is absent or says too little.
#include "common/analysis/generated-function.h"
#include "common/analysis/shape-tracer.h"
#include "common/index/binary-index.h"

namespace perfplug {

const std::vector<FrameShape>& BinaryIndex::shapes(const Function& function) const {
    return functions_.memos_of(function).shapes.get([&] { return trace(function); });
}

std::vector<FrameShape> BinaryIndex::trace(const Function& function) const {
    constexpr size_t most_instructions = 200'000;
    const Body& code = body(function);
    if (code.instructions().size() > most_instructions) {
        give_up(GivenUp::long_function, function.start);
        return {};
    }

    // A .cold part starts with its function's frame, and shows by the way that it goes back.
    const auto goes_back = [&](const Instruction& instruction) {
        if (instruction.flow == Instruction::Flow::call ||
            instruction.via != Instruction::Via::direct)
            return false;
        const Function* target = functions_.at(instruction.target);
        return target && target != &function && target->start != instruction.target;
    };
    if (!table_ &&
        !std::ranges::count(code.instructions(), Instruction::Flow::returns, &Instruction::flow) &&
        std::ranges::any_of(code.instructions(), goes_back))
        return {};
    return trace_shapes(arch_, {elf_.bytes_at(function.start), function.start}, code);
}

FrameShape BinaryIndex::traced_shape_at(uint64_t address) const {
    const Function* function = arch_.decoder.stack_effects ? functions_.at(address) : nullptr;
    const Instruction* instruction = function ? body(*function).at(address) : nullptr;
    if (!function && arch_.decoder.stack_effects && functions_.may_have_missed(address))
        give_up(GivenUp::unread_code, address);
    if (!instruction || shapes(*function).empty()) return {};
    FrameShape shape = shapes(*function)[instruction - body(*function).instructions().data()];
    // A cleared frame pointer marks a thread's start only if nothing goes back from there.
    if (shape.state == FrameState::outermost &&
        (role_at(address) == FunctionRole::switches_stack || !is_dead_end(instruction->address)))
        shape.state = FrameState::overwritten;
    // A runtime's own calls need not keep any register.
    if (table_ && table_->function_at(address)) shape.anchor.reset();
    return shape;
}

bool BinaryIndex::can_have_run(uint64_t address, bool is_return_address) const {
    const Function* function = functions_.at(address - is_return_address);
    return function && perfplug::can_have_run(body(*function), address, is_return_address);
}

const Function* BinaryIndex::frame_sharer() const {
    return frame_sharer_.get([&] { return find_frame_sharer(); });
}

// Its CFI describes the whole of it by the frame that its entry points make.
const Function* BinaryIndex::find_frame_sharer() const {
    const std::string_view name = runtime() ? runtime()->calls_shared_frame : "";
    if (name.empty()) return nullptr;
    const auto symbol = std::ranges::find(functions_.symbols(), name, &ElfSymbol::name);
    const Function* caller =
        symbol == functions_.symbols().end() ? nullptr : functions_.at(symbol->value);
    if (!caller) return nullptr;
    for (const Exit& exit : exits(*caller))
        if (const Function* callee = exit.return_address && exit.via == Instruction::Via::direct
                                         ? functions_.at(exit.target)
                                         : nullptr;
            callee && is_cold_part(*callee))
            return callee;
    return nullptr;
}

// Assembly often has .cfi_startproc and .cfi_endproc, and nothing between them.
bool BinaryIndex::is_blank(const FrameRow& row) const {
    return row.is_only_row && !row.is_signal_frame && is_as_on_entry(row) &&
           row.return_address.kind != RegisterRule::Kind::undefined;
}

std::optional<FrameShape> BinaryIndex::shape_at(uint64_t address, At at) const {
    if (!arch_.decoder.stack_effects) return std::nullopt;
    if (table_ && table_->function_at(address)) {
        // The table doesn't follow a prologue or an epilogue step by step.
        const std::optional<FrameShape> tabled = table_->shape_at(address);
        if (tabled && at == At::call) return tabled;
        const FrameShape traced = traced_shape_at(address);
        return traced.stack_pointer || !tabled ? traced : *tabled;
    }
    const Function* function = functions_.at(address);
    if (function && function->is_stub()) return std::nullopt;
    const FrameRow* row = row_at(address);
    if (!row) {
        if (at == At::call && runtime() && runtime()->frames_code_without_cfi)
            return FrameShape{FrameState::framed};
        return traced_shape_at(address);
    }
    if (!function || !is_blank(*row)) return std::nullopt;
    const FrameShape traced = traced_shape_at(address);
    const bool is_untouched = traced.stack_pointer == 0 && traced.state == FrameState::frameless;
    return traced.state == FrameState::unknown || is_untouched ? std::nullopt
                                                               : std::optional(traced);
}

} // namespace perfplug
