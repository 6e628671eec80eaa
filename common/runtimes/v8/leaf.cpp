// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/leaf.h"

#include "common/base/hash-map.h"

namespace perfplug::js {
namespace {

constexpr uint64_t word_size = sizeof(uint64_t);

Word plus(Word base, int64_t offset) {
    return base ? Word(*base + offset) : Word();
}

Word end_of_record(const Abi& abi, Word record) {
    const std::optional<int> words = abi.frame_layout.frame_end;
    return words ? plus(record, *words * int64_t{word_size}) : Word();
}

class LookAhead {
public:
    LookAhead(const Arch& arch, const Machine& sample, const CodeSource& code, unsigned budget)
        : arch_(arch),
          registers_(arch.abi.registers),
          sample_(sample),
          code_(code),
          budget_(budget) {}

    Leaf run(uint64_t pc) {
        Thread first{.pc = pc};
        for (unsigned reg = 0; reg < StackEffect::link; ++reg)
            first.values[reg] = sample_.get(registers_.sampled(reg));
        top_ = first.values[registers_.stack_pointer].value_or(0);
        for (waiting_.push_back(first); !waiting_.empty();) {
            Thread thread = std::move(waiting_.back());
            waiting_.pop_back();
            if (const std::optional<Leaf> leaf = follow(thread)) return *leaf;
        }
        return if_nothing_else_;
    }

private:
    // The state on one path.
    struct Thread {
        uint64_t pc = 0;
        std::array<Word, StackEffect::other + 1> values{};
        std::vector<std::pair<uint64_t, Word>> stores{};
    };

    Word load(const Thread& thread, Word address) {
        if (!address) return std::nullopt;
        for (size_t i = thread.stores.size(); i-- > 0;)
            if (thread.stores[i].first == *address) return thread.stores[i].second;
        return sample_.read(*address);
    }

    // Loops and arguments make the stack pointer inexact, which only a C caller would mind.
    Word likely(Word stack) const {
        constexpr uint64_t most_popped = 4096;
        return !stack || *stack - top_ < most_popped ? stack : top_;
    }

    FrameRegisters caller_on_leaving(const Thread& thread) {
        const Word stack = thread.values[registers_.stack_pointer];
        const Word frame = thread.values[registers_.frame_pointer];
        if (registers_.has_link_register)
            return {thread.values[registers_.return_address], likely(stack), frame};
        return {load(thread, stack), likely(plus(stack, word_size)), frame};
    }

    std::optional<Leaf> apply(Thread& thread, const StackEffect& effect) {
        using Kind = StackEffect::Kind;
        const Word address = plus(thread.values[effect.base], effect.offset);
        if (effect.kind == Kind::store) {
            if (address) thread.stores.emplace_back(*address, thread.values[effect.reg]);
            return std::nullopt;
        }
        if (effect.reg == registers_.frame_pointer) {
            if (effect.kind != Kind::copy || effect.base != registers_.stack_pointer)
                return Leaf{Leaf::State::framed};
            return Leaf{Leaf::State::frameless,
                        {load(thread, plus(address, word_size)),
                         likely(end_of_record(arch_.abi, address)), load(thread, address)}};
        }
        Word& value = thread.values[effect.reg];
        value = effect.kind == Kind::copy   ? address
                : effect.kind == Kind::load ? load(thread, address)
                                            : Word();
        // What is pushed from here on can still be found again.
        if (effect.reg == registers_.stack_pointer && !value) value = uint64_t{budget_ + 1} << 48;
        return std::nullopt;
    }

    std::optional<Leaf> execute(Thread& thread, Bytes instruction) {
        effects_.clear();
        arch_.decoder.stack_effects(instruction, effects_);
        thread.values[StackEffect::other].reset();
        for (const StackEffect& effect : effects_)
            if (std::optional<Leaf> leaf = apply(thread, effect)) return leaf;
        return std::nullopt;
    }

    void note_jump_away(const Thread& thread) {
        if (if_nothing_else_.state == Leaf::State::unknown)
            if_nothing_else_ = {Leaf::State::jumps_away, caller_on_leaving(thread)};
    }

    // Null at the end of the code. A few are decoded at a time, of which the last may be cut.
    const Instruction* instruction_at(uint64_t pc) {
        constexpr size_t at_once = 64, longest = 15;
        if (++next_ < decoded_.size() && decoded_[next_].address == pc &&
            pc - decoded_[0].address + longest <= at_once)
            return &decoded_[next_];
        const Bytes bytes = code_(pc);
        decoded_.clear();
        next_ = 0;
        arch_.decoder.decode({bytes.first(std::min(bytes.size(), at_once)), pc}, decoded_);
        return decoded_.empty() ? nullptr : decoded_.data();
    }

    // Nothing if the path ends before it tells.
    std::optional<Leaf> follow(Thread& thread) {
        using Flow = Instruction::Flow;
        using Via = Instruction::Via;
        for (; budget_ && seen_.insert(thread.pc).second; --budget_) {
            const Instruction* instruction = instruction_at(thread.pc);
            if (!instruction || instruction->is_invalid) break;
            const bool stays =
                instruction->via == Via::direct && !code_(instruction->target).empty();
            thread.pc = instruction->end();
            switch (instruction->flow) {
            case Flow::goes_on:
                if (auto leaf = execute(thread, code_(instruction->address))) return leaf;
                break;
            case Flow::call: return Leaf{Leaf::State::framed};
            case Flow::returns: return Leaf{Leaf::State::frameless, caller_on_leaving(thread)};
            case Flow::branch:
                if (stays) waiting_.emplace_back(thread).pc = instruction->target;
                break;
            case Flow::jump:
                if (stays) {
                    thread.pc = instruction->target;
                    break;
                }
                if (instruction->via != Via::table) note_jump_away(thread);
                return std::nullopt;
            default: return std::nullopt;
            }
        }
        return std::nullopt;
    }

    const Arch& arch_;
    const Registers& registers_;
    Machine sample_;
    const CodeSource& code_;
    unsigned budget_;
    uint64_t top_ = 0;
    Leaf if_nothing_else_;
    std::vector<Thread> waiting_;
    HashSet<uint64_t> seen_;
    std::vector<Instruction> decoded_;
    size_t next_ = 0;
    std::vector<StackEffect> effects_;
};

} // namespace

Leaf examine_leaf(const Arch& arch, const Machine& sample, const CodeSource& code, uint64_t pc,
                  unsigned budget) {
    return LookAhead(arch, sample, code, budget).run(pc);
}

std::optional<Leaf> before_baseline_prologue(const Arch& arch, const NativeFrame& frame, Bytes code,
                                             uint64_t start) {
    constexpr uint64_t latest_call = 64;
    const uint64_t offset = *frame.pc - start;
    if (arch.abi.registers.has_link_register || offset > latest_call) return std::nullopt;
    std::vector<Instruction> done;
    arch.decoder.decode({code.first(offset)}, done);
    if (std::ranges::count(done, Instruction::Flow::call, &Instruction::flow)) return std::nullopt;
    return Leaf{Leaf::State::frameless,
                {frame.machine.read_at(frame.stack_pointer), plus(frame.stack_pointer, word_size),
                 frame.frame_pointer}};
}

FrameRegisters caller_by_record(const Abi& abi, Machine& stack, Word record) {
    return {stack.read_at(record, 1), end_of_record(abi, record), stack.read_at(record)};
}

} // namespace perfplug::js
