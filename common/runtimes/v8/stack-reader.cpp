// SPDX-License-Identifier: MIT
// V8's frames are linked by the frame pointer. Below it, a script's or a builtin's function has its
// context and its closure, and any other frame has a marker of its kind.
#include "common/index/binary-index.h"
#include "common/runtimes/v8/code-cache.h"
#include "common/runtimes/v8/leaf.h"
#include "common/runtimes/v8/v8.h"

namespace perfplug::js {
namespace {

// How far to look ahead of a leaf. A function's prologue and epilogue are short.
constexpr unsigned function_budget = 48, builtin_budget = 1024;

SharedName generated_code(std::string name) {
    return std::make_shared<LiveName>("[v8]", PERFPLUG_MODULE_JIT,
                                      std::vector<LiveFunction>{{std::move(name)}});
}

CodeSource source_of(Bytes bytes, uint64_t start) {
    return [=](uint64_t address) {
        return address - start < bytes.size() ? bytes.subspan(address - start) : Bytes();
    };
}

// 0 if the frame doesn't have that slot yet, or the copy of the stack lacks it.
Tagged slot(const NativeFrame& frame, int offset) {
    return frame.frame_pointer ? frame.machine.read(*frame.frame_pointer + offset).value_or(0) : 0;
}

FrameRegisters caller_of(const NativeFrame& frame) {
    if (frame.frame_pointer < frame.stack_pointer) return {};
    return caller_by_record(frame.abi, frame.machine, frame.frame_pointer);
}

FrameStep named(FrameStep step, const SharedName& unless_it_is) {
    if (!step.name) step.name = unless_it_is;
    return step;
}

class StackReader final : public FrameReader {
public:
    StackReader(const LoadedRuntime& loaded, const Arch& arch)
        : arch_(arch), layout_(loaded.elf), heap_(layout_, loaded.memory) {}

    std::optional<FrameStep> step(const NativeFrame& frame) override {
        follows_frameless_leaf_ =
            std::exchange(is_frameless_leaf_, false) && !frame.was_interrupted;
        if (!frame.pc) return std::nullopt;
        return frame.file ? step_in_file(frame) : step_in_generated_code(frame);
    }

private:
    // Whose frame a builtin's instruction runs on, if that has a closure.
    enum class Owner : uint8_t { unknown, builtin, script };

    std::optional<int> marker_of(const NativeFrame& frame) const {
        const Tagged word = slot(frame, layout_.frame.context_or_marker);
        return word && word < 256 && word % 2 == 0 ? std::optional(int(word / 2)) : std::nullopt;
    }

    Hints hints_in(const NativeFrame& frame) const {
        return {slot(frame, layout_.frame.function), slot(frame, layout_.frame.feedback),
                slot(frame, layout_.frame.bytecode)};
    }

    // The builtins are the part of V8's file that has no CFI.
    std::optional<FrameStep> step_in_file(const NativeFrame& frame) {
        const BinaryIndex& file = *frame.file;
        if (file.runtime() != &v8 || file.row_at(frame.address_in_file - !frame.was_interrupted))
            return std::nullopt;
        if (!frame.was_interrupted && framed_calls_.contains(frame.address_in_file))
            return step_in_builtin(frame, {Leaf::State::framed});
        const Leaf leaf = examine_leaf(
            arch_, frame.machine, [&](uint64_t at) { return file.elf().bytes_at(at); },
            frame.address_in_file, builtin_budget);
        if (frame.was_interrupted && leaf.state == Leaf::State::unknown) return std::nullopt;
        // Only the write barrier is called without a frame.
        if (frame.was_interrupted || leaf.caller.pc) return step_in_builtin(frame, leaf);
        if (leaf.state == Leaf::State::framed || leaf.state == Leaf::State::unknown)
            framed_calls_.insert(frame.address_in_file);
        return step_in_builtin(frame, {Leaf::State::framed});
    }

    FrameStep step_in_builtin(const NativeFrame& frame, const Leaf& leaf) {
        FrameStep step = leave(frame, leaf);
        try {
            if (leaf.state == Leaf::State::framed && !marker_of(frame))
                step.name = name_in_builtin(frame);
        } catch (const Unverified&) {
            step.gap = PERFPLUG_RUNTIME_FRAMES;
        } catch (const OutOfBounds&) {
            step.gap = PERFPLUG_RUNTIME_FRAMES;
        }
        return step;
    }

    FrameStep leave(const NativeFrame& frame, const Leaf& leaf) {
        if (leaf.state == Leaf::State::framed) {
            // The kernel's chain may go on where the copy of the stack ends, but without names.
            const FrameRegisters caller = caller_of(frame);
            const bool is_cut = !caller.pc && frame.machine.ran_off_stack();
            return {.caller = caller, .gap = is_cut ? PERFPLUG_SHORT_DUMP : PERFPLUG_NO_REASON};
        }
        if (!leaf.caller.pc) return {.caller = caller_of(frame), .gap = PERFPLUG_FRAMELESS};
        is_frameless_leaf_ = frame.was_interrupted;
        return {.caller = leaf.caller};
    }

    // The interpreter is a builtin too, and a stripped file doesn't say which. Another's frame may
    // have an earlier frame's bytecode in an unused slot, so the closure has to tell.
    Owner owner_of(Tagged closure, Tagged bytecode, Tagged offset) {
        Functions& functions = cache_.functions();
        if (const std::optional<Object> shared = functions.shared_by(closure)) {
            const Tagged own = functions.bytecode_of(*shared);
            verify(!own || own == bytecode, "a builtin runs on a frame that says where it is");
            return own ? Owner::script : Owner::builtin;
        }
        verify(!is_object(bytecode) || !is_small_integer(offset) || !offset,
               "an interpreted frame has a closure");
        return Owner::unknown;
    }

    // Null if the frame is the builtin's own, or is still being made.
    SharedName name_in_builtin(const NativeFrame& frame) {
        constexpr size_t most_owners = 1 << 14;
        const Tagged closure = slot(frame, layout_.frame.function);
        const Tagged bytecode = slot(frame, layout_.frame.bytecode);
        if (!is_object(closure) || (frame.was_interrupted && !bytecode)) return nullptr;
        if (owners_.size() == most_owners) owners_.clear();
        Owner& owner = owners_[*frame.pc];
        if (owner == Owner::unknown || frame.was_interrupted)
            owner = owner_of(closure, bytecode, slot(frame, layout_.frame.bytecode_offset));
        if (owner != Owner::script) return nullptr;
        Code& code = cache_.bytecode({hints_in(frame), bytecode, frame.time});
        const Word offset = bytecode_offset(frame, code);
        return offset ? code.map->name_at(*offset) : code.map->name_without_line();
    }

    // A bytecode's handler has it in a register, and saves it in the frame only before a call.
    Word bytecode_offset(const NativeFrame& frame, const Code& code) const {
        const auto in_register = [&](unsigned number) {
            return frame.machine.get(frame.abi.registers.sampled(number)).value_or(0);
        };
        const uint64_t first = layout_.bytecode_data - 1;
        const uint64_t held = in_register(layout_.frame.offset_register) - first;
        if (follows_frameless_leaf_ && in_register(layout_.frame.bytecode_register) == code.start &&
            held < code.size)
            return held;
        const Tagged saved = slot(frame, layout_.frame.bytecode_offset);
        const uint64_t offset = (saved >> 32) - first;
        return is_small_integer(saved) && offset < code.size ? Word(offset) : Word();
    }

    std::optional<FrameStep> step_in_generated_code(const NativeFrame& frame) {
        const std::optional<int> marker = marker_of(frame);
        const uint64_t address = *frame.pc - !frame.was_interrupted;
        // A leaf may still be on its caller's frame, but WebAssembly calls no script directly.
        if (marker && (!frame.was_interrupted || marker == layout_.frame.wasm_marker))
            return step_without_code(frame);
        const auto has_frame = [&](Code& code) {
            return examine(frame, code).state == Leaf::State::framed;
        };
        Code* code = cache_.code_around(
            {marker ? Hints() : hints_in(frame), address, frame.time, has_frame});
        if (!code) return step_without_code(frame);

        const Leaf leaf = examine(frame, *code);
        if (code->kind == Code::Kind::stub) return named(step_in_builtin(frame, leaf), stub_);
        uint32_t offset = address - code->start;
        if (const auto call = code->returns_by_exit.find(offset + 1);
            call != code->returns_by_exit.end() && !frame.was_interrupted)
            offset = call->second - 1;
        return named(leave(frame, leaf), code->map ? code->map->name_at(offset) : regexp_);
    }

    Leaf examine(const NativeFrame& frame, Code& code) {
        if (!frame.was_interrupted) return {Leaf::State::framed};
        const Bytes bytes = cache_.reader().instructions_of(code);
        if (code.kind == Code::Kind::baseline)
            if (const auto leaf = before_baseline_prologue(arch_, frame, bytes, code.start))
                return *leaf;
        const bool is_builtin = code.kind == Code::Kind::stub;
        const Leaf leaf = examine_leaf(arch_, frame.machine, source_of(bytes, code.start),
                                       *frame.pc, is_builtin ? builtin_budget : function_budget);
        return is_builtin || leaf.state == Leaf::State::frameless ? leaf
                                                                  : Leaf{Leaf::State::framed};
    }

    // WebAssembly and its stubs, a copy of the builtins, or code that has been freed since.
    std::optional<FrameStep> step_without_code(const NativeFrame& frame) {
        constexpr uint64_t page_size = 4096;
        const std::optional<int> marker = marker_of(frame);
        const bool has_closure = is_object(slot(frame, layout_.frame.context_or_marker)) &&
                                 is_object(slot(frame, layout_.frame.function));
        Leaf leaf{Leaf::State::framed};
        if (frame.was_interrupted) {
            std::array<uint8_t, 2 * page_size> bytes;
            const uint64_t start = *frame.pc & -page_size;
            const Bytes code = Bytes(bytes).first(heap_.memory.read_some(start, bytes));
            verify(!code.empty(), "a leaf's code can be read");
            leaf = examine_leaf(arch_, frame.machine, source_of(code, start), *frame.pc,
                                marker ? function_budget : builtin_budget);
            if (marker == layout_.frame.wasm_marker && leaf.state != Leaf::State::frameless)
                leaf = {Leaf::State::framed};
        }
        const bool is_framed = leaf.state == Leaf::State::framed;
        if (is_framed && frame.was_interrupted && frame.frame_pointer == frame.stack_pointer)
            return named(leave(frame, leaf), stub_); // it has no marker yet, or no longer
        if (is_framed && !marker && !has_closure) return std::nullopt; // another JIT's
        FrameStep step = step_in_builtin(frame, leaf);
        step.is_placeholder = marker == layout_.frame.wasm_marker;
        verify(!is_framed || marker || step.name || owners_[*frame.pc] == Owner::builtin,
               "a function's code is still there");
        return named(step, marker == layout_.frame.wasm_marker                  ? wasm_
                           : is_framed && marker == layout_.frame.regexp_marker ? regexp_
                                                                                : stub_);
    }

    const Arch& arch_;
    const Layout layout_;
    Heap heap_;
    CodeCache cache_{arch_, heap_};
    HashMap<uint64_t, Owner> owners_; // by pc
    HashSet<uint64_t> framed_calls_;  // return addresses in the file
    const SharedName wasm_ = generated_code("(wasm)"), regexp_ = generated_code("(regexp)"),
                     stub_ = generated_code("(stub)");
    bool is_frameless_leaf_ = false, follows_frameless_leaf_ = false;
};

} // namespace

std::unique_ptr<FrameReader> read_frames(const LoadedRuntime& loaded) {
    const Arch* arch = arch_for(loaded.elf.machine());
    if (loaded.elf.machine() != EM_X86_64 && loaded.elf.machine() != EM_AARCH64)
        fail("we read V8 only on x86-64 and arm64");
    return std::make_unique<StackReader>(loaded, *arch);
}

} // namespace perfplug::js
