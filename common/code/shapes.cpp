// SPDX-License-Identifier: MIT
// Code's answers for functions whose CFI is absent or says too little.
#include "common/code/code.h"
#include "common/code/shape-tracer.h"

namespace perfplug {

const std::vector<FrameShape>& Code::shapes(const Function& function) {
    std::optional<std::vector<FrameShape>>& known = known_[&function].shapes;
    if (known) return *known;
    if (!arch_.stack_effects) return known.emplace();

    // A .cold part starts with its function's frame, and shows by the way that it goes back.
    const Body& code = body(function);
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
        return known.emplace();
    return known.emplace(
        trace_shapes(arch_, {elf_.bytes_at(function.start), function.start}, code));
}

FrameShape Code::traced_shape_at(uint64_t address) {
    const Function* function = arch_.stack_effects ? functions_.at(address) : nullptr;
    const Instruction* instruction = function ? body(*function).at(address) : nullptr;
    if (!instruction || shapes(*function).empty()) return {};
    FrameShape shape = shapes(*function)[instruction - body(*function).instructions().data()];
    // A cleared frame pointer marks a thread's start only if nothing goes back from there.
    if (shape.state == FrameState::outermost &&
        (role_at(address) == FunctionRole::switches_stack || !is_dead_end(instruction->address)))
        shape.state = FrameState::overwritten;
    return shape;
}

// Assembly often has .cfi_startproc and .cfi_endproc, and nothing between them.
bool Code::has_blank_cfi(const Function& function, const FrameRow& any_row) {
    return any_row.end >= function.end && !any_row.is_signal_frame && is_as_on_entry(any_row) &&
           any_row.return_address.kind != RegisterRule::Kind::undefined &&
           rows_.at(function.start) == &any_row;
}

std::optional<FrameShape> Code::shape_at(uint64_t address, At at) {
    if (!arch_.stack_effects) return std::nullopt;
    if (table_ && table_->function_at(address)) {
        // The table doesn't follow a prologue or an epilogue step by step.
        const std::optional<FrameShape> tabled = table_->shape_at(address);
        if (tabled && at == At::call) return tabled;
        const FrameShape traced = traced_shape_at(address);
        return traced.stack_pointer || !tabled ? traced : *tabled;
    }
    const Function* function = functions_.at(address);
    if (function && function->is_stub) return std::nullopt;
    const FrameRow* row = rows_.at(address);
    if (!row) {
        if (at == At::call && runtime() && runtime()->frames_code_without_cfi)
            return FrameShape{FrameState::framed};
        return traced_shape_at(address);
    }
    if (!function || !has_blank_cfi(*function, *row)) return std::nullopt;
    const FrameShape traced = traced_shape_at(address);
    const bool is_untouched = traced.stack_pointer == 0 && traced.state == FrameState::frameless;
    return traced.state == FrameState::unknown || is_untouched ? std::nullopt
                                                               : std::optional(traced);
}

} // namespace perfplug
