// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/java-frames.h"

#include "common/runtimes/hotspot/sites.h"

namespace perfplug::jvm {
namespace {

struct RunningJvm {
    explicit RunningJvm(const LoadedRuntime& library) : jvm(library) {}

    Jvm jvm;
    Methods methods{jvm};
    Sites sites{jvm, methods};
};

// One frame, and the step to its caller. Every frame ends in its caller's frame pointer, which in
// compiled code may be any value, and the return address.
class JavaFrame {
public:
    JavaFrame(RunningJvm& running, const NativeFrame& frame) : running_(running), frame_(frame) {}

    FrameStep step() {
        const std::optional<FoundSite> found =
            sites_.find(*frame_.pc, frame_.was_interrupted, frame_.time);
        verify(found.has_value(), "a frame's code is in a blob");
        const Blob& blob = *found->blob;
        const Site& site = *found->site;
        if (blob.kind == Blob::Kind::interpreter) return in_interpreter(site);
        if (blob.kind == Blob::Kind::stubs && !frame_.was_interrupted && !site.can_be_returned_to &&
            !blob.is_walked_by_jvm)
            return at_return_barrier(site);
        if (blob.kind == Blob::Kind::nmethod && *frame_.pc >= blob.handlers)
            return in_handler(blob, site);
        return out_of(blob, site);
    }

private:
    static constexpr uint64_t word = sizeof(uint64_t);

    Word return_address(Word stored) const {
        return stored ? Word(*stored & frame_.abi.code_address_mask) : Word();
    }

    std::optional<FoundSite> return_site(Word pc) {
        if (!pc || !sites_.is_generated(*pc)) return std::nullopt;
        return sites_.find(*pc, false, frame_.time);
    }

    // Only stubs are called by C++ code. The walker checks addresses in files.
    bool can_return_to(const FrameRegisters& caller, const Blob& callee) {
        if (!caller.pc || !caller.stack_pointer) return false;
        if (!sites_.is_generated(*caller.pc)) return callee.kind == Blob::Kind::stubs;
        const std::optional<FoundSite> found = return_site(caller.pc);
        return found && (found->site->can_be_returned_to || found->blob->kind == Blob::Kind::stubs);
    }

    bool is_in_nmethod(Word pc) {
        const std::optional<FoundSite> found = return_site(pc);
        return found && found->blob->kind == Blob::Kind::nmethod;
    }

    Replay replay(const Exit& exit) const {
        Replay state(frame_.abi, frame_.machine);
        for (unsigned reg = 0; frame_.was_interrupted && reg < StackEffect::link; ++reg)
            state[reg] = frame_.machine.get(registers_.sampled(reg));
        state[registers_.stack_pointer] = frame_.stack_pointer;
        state[registers_.frame_pointer] = frame_.frame_pointer;
        state.run(exit.effects);
        return state;
    }

    FrameRegisters caller_of_whole_frame(const Blob& blob, Replay& state) const {
        const Word top = state[registers_.stack_pointer];
        if (!top || blob.frame_words < 2) return {};
        const uint64_t end = *top + blob.frame_words * word;
        return {return_address(state.read_at(end, -1)), end, state.read_at(end, -2)};
    }

    FrameRegisters caller_as_called(Replay& state) const {
        const Word top = state[registers_.stack_pointer], record = state[registers_.frame_pointer];
        if (registers_.has_link_register)
            return {return_address(state[registers_.return_address]), top, record};
        return {state.read_at(top), top ? Word(*top + word) : Word(), record};
    }

    // An interpreted caller and the call stub find their frames by the frame pointer, so their
    // callees may leave the stack pointer anywhere. The walker wants to see it rise.
    FrameRegisters risen(FrameRegisters caller) {
        if (frame_.stack_pointer && caller.stack_pointer <= frame_.stack_pointer &&
            !is_in_nmethod(caller.pc))
            caller.stack_pointer = *frame_.stack_pointer + (frame_.was_interrupted ? 0 : word);
        return caller;
    }

    FrameStep to_caller(SharedName name, const FrameRegisters& caller) {
        const perfplug_reason gap = name ? PERFPLUG_NO_REASON : PERFPLUG_RUNTIME_FRAMES;
        return {.name = std::move(name), .caller = risen(caller), .gap = gap};
    }

    // The walker will try the frame pointer, unless the copy of the stack has run out.
    FrameStep without_caller(SharedName name, Word frame_end) const {
        const bool is_cut =
            frame_end && !frame_.machine.read(*frame_end - word) && frame_.machine.ran_off_stack();
        return {.name = std::move(name),
                .gap = is_cut ? PERFPLUG_NO_REASON : PERFPLUG_RUNTIME_FRAMES,
                .is_cut = is_cut};
    }

    FrameRegisters caller_by(const Exit& exit, const Blob& blob) {
        Replay state = replay(exit);
        if (exit.kind == Exit::Kind::whole_frame) return caller_of_whole_frame(blob, state);
        FrameRegisters caller = caller_as_called(state);
        // On the way into the interpreter, an adapter makes room for the arguments.
        if (exit.jump_register && blob.name.starts_with("I2C/C2I") && is_in_nmethod(caller.pc))
            caller.stack_pointer = state[port_.sender_sp_register];
        return caller;
    }

    FrameStep out_of(const Blob& blob, const Site& site) {
        FrameRegisters caller = caller_by(site.exit, blob);
        // A JNI wrapper leaves by the frame pointer, which native code without CFI may have lost.
        if (!caller.pc && !frame_.was_interrupted && blob.kind == Blob::Kind::nmethod)
            caller = caller_by({}, blob);
        return can_return_to(caller, blob) ? to_caller(site.name, caller)
                                           : without_caller(site.name, caller.stack_pointer);
    }

    FrameStep in_handler(const Blob& blob, const Site& site) {
        if (frame_.was_interrupted) {
            Replay state = replay({});
            const FrameRegisters caller = caller_as_called(state);
            // A trampoline, on the way from this method to its callee.
            if (caller.pc && blob.pc_desc_at(*caller.pc)) return as_part_of(caller);
            return out_of(blob, site);
        }
        const Word original = frame_.stack_pointer
                                  ? frame_.machine.read(*frame_.stack_pointer + blob.original_pc_at)
                                  : Word();
        const std::optional<FoundSite> found =
            original && blob.pc_desc_at(*original) ? return_site(original) : std::nullopt;
        if (found) return out_of(*found->blob, *found->site);
        FrameStep step = out_of(blob, site);
        if (!step.is_cut) step.gap = PERFPLUG_RUNTIME_FRAMES; // what was inlined is unknown
        return step;
    }

    // For a leaf that has no frame and no method.
    FrameStep as_part_of(const FrameRegisters& caller) {
        const NativeFrame frame{caller, frame_.abi, frame_.machine, false,
                                false,  frame_.tid, frame_.time};
        return JavaFrame(running_, frame).step();
    }

    FrameStep in_interpreter(const Site& site) {
        const Exit& exit = site.exit;
        Replay state = replay(exit);
        if (exit.kind == Exit::Kind::as_called) {
            FrameRegisters caller = caller_as_called(state);
            if (exit.jump_register)
                caller = {return_address(state[*exit.jump_register]),
                          state[registers_.stack_pointer], caller.frame_pointer};
            // Within the interpreter, the frame pointer is right wherever it goes.
            const std::optional<FoundSite> found = return_site(caller.pc);
            verify(found || !caller.pc || !sites_.is_generated(*caller.pc),
                   "a caller is in a blob");
            if (found && found->blob->kind != Blob::Kind::interpreter &&
                found->site->can_be_returned_to)
                return as_part_of(caller);
        }
        return out_of_interpreted(state);
    }

    FrameStep out_of_interpreted(Replay& state) {
        const Word record = state[registers_.frame_pointer];
        verify(record.has_value(), "an interpreted frame has a frame pointer");
        const Word method = state.read_at(record, port_.method_slot),
                   sender_sp = state.read_at(record, port_.sender_sp_slot);
        const uint64_t end = *record + 2 * word;
        if (!method) return without_caller(nullptr, end);
        const Word bcp = state.read_at(record, port_.bcp_slot);
        SharedName name =
            unless_unverified([&] { return interpreted_name(*method, bcp); }).value_or(nullptr);
        // A compiled caller's frame was extended for the locals.
        const FrameRegisters caller{return_address(state.read_at(record, 1)),
                                    std::max(sender_sp.value_or(0), end), state.read_at(record)};
        if (!return_site(caller.pc)) return without_caller(std::move(name), end);
        return to_caller(std::move(name), caller);
    }

    // The frame's pointer to its bytecode is brought up to date only for calls.
    SharedName interpreted_name(uint64_t address, Word saved_bcp) {
        // For another method to pass as this one, it would have to get both its addresses.
        constexpr uint64_t method_lasts_ns = 100'000'000;
        const uint64_t since = frame_.time - std::min(frame_.time, method_lasts_ns);
        const Method& method = methods_.at(address, since, frame_.time);
        const auto bci_of = [&](Word bcp) {
            return bcp && *bcp - method.bytecode < method.bytecode_size
                       ? Word(*bcp - method.bytecode)
                       : Word();
        };
        // During a collection, Java 8 keeps the bci itself there.
        Word bci = saved_bcp < method.bytecode_size ? saved_bcp : bci_of(saved_bcp);
        verify(bci || !saved_bcp || !method.bytecode_size, "a frame is at its method's bytecode");
        if (frame_.was_interrupted)
            if (const Word running =
                    bci_of(frame_.machine.get(registers_.sampled(port_.bcp_register))))
                bci = running;
        return methods_.name(address, bci.value_or(0));
    }

    // A virtual thread that resumes gets only its innermost frames back from the heap, and the last
    // of those returns to a stub that fetches more. Its carrier's frames are just above.
    FrameStep at_return_barrier(const Site& site) {
        constexpr int most_words_between = 288; // the entry's frame, and at most 255 arguments
        FrameStep step{.name = site.name, .gap = PERFPLUG_RUNTIME_FRAMES};
        Replay state = replay({});
        const Word top = frame_.stack_pointer;
        for (int i = 1; top && i < most_words_between && !step.caller.pc; ++i) {
            const FrameRegisters caller{return_address(state.read_at(top, i)),
                                        *top + (i + 1) * word, state.read_at(top, i - 1)};
            if (runs_continuation(caller)) step.caller = caller;
        }
        return step;
    }

    bool runs_continuation(const FrameRegisters& caller) {
        const std::optional<FoundSite> found = return_site(caller.pc);
        if (!found || found->blob->kind == Blob::Kind::stubs) return false;
        const SharedName name =
            unless_unverified([&] { return as_part_of(caller).name; }).value_or(nullptr);
        return name && name->functions()[0].name == "jdk.internal.vm.Continuation.run";
    }

    RunningJvm& running_;
    const NativeFrame& frame_;
    const Port& port_ = running_.jvm.port;
    Methods& methods_ = running_.methods;
    Sites& sites_ = running_.sites;
    const Registers& registers_ = frame_.abi.registers;
};

class JavaFrames final : public FrameReader {
public:
    explicit JavaFrames(const LoadedRuntime& library) : library_(library) {}

    std::optional<FrameStep> step(const NativeFrame& frame) override {
        if (frame.is_in_file || !frame.pc) return std::nullopt;
        // Until it runs generated code, the library may not have filled in its tables.
        if (!running_) running_ = std::make_unique<RunningJvm>(library_);
        if (!running_->sites.is_generated(*frame.pc)) return std::nullopt;
        return JavaFrame(*running_, frame).step();
    }

private:
    LoadedRuntime library_;
    std::unique_ptr<RunningJvm> running_;
};

} // namespace

std::unique_ptr<FrameReader> read_frames(const LoadedRuntime& library) {
    return std::make_unique<JavaFrames>(library);
}

} // namespace perfplug::jvm
