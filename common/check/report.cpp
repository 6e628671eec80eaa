// SPDX-License-Identifier: MIT
#include "common/check/report.h"

namespace perfplug::check {

FunctionCounts& FunctionCounts::operator+=(const FunctionCounts& other) {
    checked += other.checked;
    callers += other.callers;
    with_frames += other.with_frames;
    not_analysed += other.not_analysed;
    exempt += other.exempt;
    return *this;
}

KeyedText wording(Fault fault) {
    switch (fault) {
    case Fault::no_frame: return {"no-frame", "call without frame pointer save/setup"};
    case Fault::scratch_frame_pointer: return {"bp-scratch", "BP used as a scratch register"};
    case Fault::modified_return: return {"modified-return", "return with modified stack frame"};
    case Fault::modified_sibling_call:
        return {"modified-sibling-call",
                "sibling call from callable instruction with modified stack frame"};
    case Fault::state_mismatch: return {"state-mismatch", "stack state mismatch"};
    case Fault::falls_through: return {"falls-through", "falls through to next function"};
    }
    return {};
}

KeyedText wording(Hint hint) {
    switch (hint) {
    case Hint::none: break;
    case Hint::gcov:
        return {"gcov",
                "the compiler made this gcov helper, and old ones give it no frame; use a newer "
                "compiler, or build without coverage"};
    case Hint::sanitizer:
        return {"sanitizer",
                "the compiler made this sanitizer helper, and old ones give it no frame; use a "
                "newer compiler, or build without the sanitizer"};
    case Hint::clang_terminate:
        return {"clang-terminate",
                "clang made this helper, which runs only when the program is about to abort; it "
                "is safe to suppress"};
    case Hint::inline_assembly:
        return {"inline-assembly",
                "this looks like inline assembly that calls, unknown to the compiler; make the "
                "stack pointer an operand of the asm, as the kernel's ASM_CALL_CONSTRAINT does"};
    }
    return {};
}

KeyedText wording(Doubt doubt) {
    switch (doubt) {
    case Doubt::none: break;
    case Doubt::undecodable: return {"undecodable", "an instruction can't be decoded"};
    case Doubt::unreached: return {"unreached", "no known path reaches this code"};
    case Doubt::unknown_jump: return {"unknown-jump", "an indirect jump has unknown targets"};
    case Doubt::unknown_target:
        return {"unknown-target", "the code is right only if this branch is never taken"};
    case Doubt::unknown_stack: return {"unknown-stack", "the stack pointer can't be followed"};
    case Doubt::unknown_return:
        return {"unknown-return", "the code is right only if this call never returns"};
    case Doubt::unknown_entry:
        return {"unknown-entry", "this has no symbol or CFI, and may not be a function"};
    case Doubt::open_end:
        return {"open-end", "this runs off the end of its function, unless it is unreachable"};
    case Doubt::too_complex: return {"too-complex", "there are too many paths"};
    case Doubt::no_cfi: return {"no-cfi", "a call has no usable CFI"};
    case Doubt::no_function: return {"no-function", "this code is in no known function"};
    case Doubt::start_up: return {"start-up", "start-up code"};
    case Doubt::linker_stubs: return {"linker-stubs", "the linker's stubs"};
    case Doubt::stack_switch: return {"stack-switch", "a runtime's switch between stacks"};
    case Doubt::non_standard: return {"non-standard", "marked as having a non-standard frame"};
    }
    return {};
}

} // namespace perfplug::check
