// SPDX-License-Identifier: MIT
// The JIT's code runs in the C frame of execute_ex(), below which it may add a few words. It lies
// in shared memory, which tells it from that of the JIT for regular expressions.
#include "common/runtimes/php/opcache-frames.h"

#include "common/runtimes/function-ranges.h"

namespace perfplug::zend {
namespace {

// execute_ex() at one of its calls.
struct LoopFrame {
    uint64_t return_address = 0;
    std::optional<int32_t> height{}; // of its own return address, unless it has a frame pointer
};

LoopFrame loop_frame_of(const ElfView& elf, const Registers& registers) {
    const Cfi cfi(elf, {});
    const FrameEntry* loop = function_named(elf, cfi, "execute_ex");
    if (!loop) return {};
    for (const DirectBranch& branch : branches_of(elf, cfi, *loop)) {
        const std::optional<CfiRow> row =
            branch.is_call ? cfi.row_at(branch.end - 1) : std::nullopt;
        if (!row || row->return_address().kind != RegisterRule::Kind::at_offset) continue;
        if (row->cfa().base != registers.stack_pointer) return {branch.end};
        return {branch.end, row->cfa().offset + row->return_address().operand};
    }
    return {};
}

class OpcacheReader final : public FrameReader {
public:
    explicit OpcacheReader(const LoadedRuntime& loaded) : loaded_(loaded) {}

    std::optional<FrameStep> step(const NativeFrame& frame) override {
        if (frame.is_in_file || !frame.pc || !frame.stack_pointer || !is_shared(*frame.pc))
            return std::nullopt;
        if (!loop_) loop_ = loop_frame_of(loaded_.elf, frame.abi.registers);
        const Word stack = loop_->return_address ? loops_stack_pointer(frame) : Word();
        if (!stack) return std::nullopt;
        return FrameStep{
            .name = name_,
            .caller = {loaded_.bias + loop_->return_address, stack, frame.frame_pointer},
            .shares_callers_frame = true};
    }

private:
    bool is_shared(uint64_t address) {
        if (!shared_) shared_ = loaded_.memory.shared_ranges();
        return std::ranges::any_of(*shared_, [&](const auto& range) {
            return address >= range.first && address < range.second;
        });
    }

    // All callers of execute_ex() go through the pointer zend_execute_ex.
    Word loops_stack_pointer(const NativeFrame& frame) const {
        constexpr uint64_t most_added = 64, alignment = 16;
        const auto is_return_address = [&](Word word) {
            return word && follows_indirect_call(
                               loaded_.elf, (*word & frame.abi.code_address_mask) - loaded_.bias);
        };
        if (!loop_->height)
            return is_return_address(frame.machine.read_at(frame.frame_pointer, 1))
                       ? frame.stack_pointer
                       : Word();
        const uint64_t start = (*frame.stack_pointer + alignment - 1) & -alignment;
        for (uint64_t added = 0; added <= most_added; added += alignment)
            if (is_return_address(frame.machine.read(start + added + *loop_->height)))
                return start + added;
        return std::nullopt;
    }

    LoadedRuntime loaded_;
    std::optional<std::vector<std::pair<uint64_t, uint64_t>>> shared_;
    std::optional<LoopFrame> loop_;
    SharedName name_ = std::make_shared<LiveName>("[opcache]", PERFPLUG_MODULE_JIT,
                                                  std::vector<LiveFunction>{{"compiled PHP"}});
};

} // namespace

std::unique_ptr<FrameReader> make_opcache_reader(const LoadedRuntime& loaded) {
    require_known_machine(loaded.elf);
    return std::make_unique<OpcacheReader>(loaded);
}

} // namespace perfplug::zend
