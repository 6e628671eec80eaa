// SPDX-License-Identifier: MIT
// Up to version 1.20, Go's systemstack() makes no frame, and keeps its return address where no
// sample has it. But it runs the closure that it was given, and that shows who gave it.
#include "common/repair/call-paths.h"

namespace perfplug {
namespace {

// Since the call before, the code has taken the closure's address, or that of a constant with it.
bool passes_closure(const BinaryIndex& code, const Body& body, const Instruction& call,
                    uint64_t closure) {
    for (const Instruction* at = &call; at != body.instructions().data();) {
        if ((--at)->flow != Instruction::Flow::goes_on) return false;
        if (at->target && (at->target == closure || code.elf().word_at(at->target) == closure))
            return true;
    }
    return false;
}

SkippedCallers find_giver(const BinaryIndex& code, const Function& runner,
                          const Function& closure) {
    SkippedCallers skipped;
    const Function* giver = nullptr;
    for (const Reference& reference : code.references_to(runner.start)) {
        const Function* caller = code.functions().at(reference.from);
        const Instruction* call = caller ? code.body(*caller).at(reference.from) : nullptr;
        if (!call || call->flow != Instruction::Flow::call ||
            !passes_closure(code, code.body(*caller), *call, closure.start))
            continue;
        if (giver || code.rule_at(call->address, At::call).state != FrameState::framed) return {};
        giver = caller;
        skipped = {true, true, true, {{{&code, call->end()}, true}}};
    }
    // A closure that is named elsewhere too may have come by another way.
    const auto is_elsewhere = [&](const Reference& reference) {
        const Function* user =
            reference.takes_address ? code.functions().at(reference.from) : nullptr;
        return user && user != giver;
    };
    return std::ranges::any_of(code.references_to(closure.start), is_elsewhere) ? SkippedCallers()
                                                                                : skipped;
}

} // namespace

const SkippedCallers& CallPaths::giver_of(FunctionRef closure, FunctionRef runner) const {
    return givers_.get({closure.function, runner.function}, [&] {
        return closure.code == runner.code
                   ? find_giver(*runner.code, *runner.function, *closure.function)
                   : SkippedCallers();
    });
}

} // namespace perfplug
