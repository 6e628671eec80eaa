// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/native-frames.h"

#include "common/base/hash-map.h"
#include "common/runtimes/function-ranges.h"

namespace perfplug::cruby {
namespace {

constexpr uint64_t largest_yjit_frame = 32 * sizeof(uint64_t);

class NativeReader final : public FrameReader {
public:
    explicit NativeReader(const LoadedRuntime& loaded) : elf_(loaded.elf), bias_(loaded.bias) {}

    std::optional<FrameStep> step(const NativeFrame& frame) override {
        if (!frame.pc || !frame.stack_pointer) return std::nullopt;
        if (frame.is_in_file)
            return starts_thread(frame) ? std::optional(FrameStep{.is_root = true}) : std::nullopt;
        if (!frame.is_generated) return std::nullopt;
        const FrameRegisters caller =
            elf_.machine() == EM_X86_64 ? caller_above_pushes(frame) : caller_in_record(frame);
        if (!caller.pc) return std::nullopt;
        return FrameStep{name_, caller};
    }

private:
    // Before 3.3, a thread's first function allocates the whole VM stack in its frame, and no copy
    // reaches past that. Nothing else in Ruby has a frame of that size.
    bool starts_thread(const NativeFrame& frame) {
        constexpr uint64_t smallest_vm_stack = 128 << 10, largest_vm_stack = 64 << 20;
        const uint64_t size = frame.frame_pointer.value_or(0) - *frame.stack_pointer;
        const uint64_t address = *frame.pc - bias_ - 1;
        if (frame.was_interrupted || size < smallest_vm_stack || size > largest_vm_stack ||
            !text_ || !text_->contains(address) || frame.machine.read(*frame.frame_pointer))
            return false;
        const auto [known, is_new] = has_frame_pointer_.try_emplace(address);
        if (is_new) {
            const std::optional<CfiRow> row = cfi_.row_at(address);
            known->second = row && row->cfa().base == frame.abi.registers.frame_pointer;
        }
        return known->second;
    }

    // YJIT's code has one small frame however many methods it calls, since those are control
    // frames. On x86-64 it only pushes registers there, so the nearest return address is its own.
    FrameRegisters caller_above_pushes(const NativeFrame& frame) const {
        const uint64_t start = *frame.stack_pointer | 8; // a call leaves the stack so
        for (uint64_t slot = start; slot - start < largest_yjit_frame; slot += 16) {
            const Word word = frame.machine.read(slot);
            if (!word) break;
            if (!follows_indirect_call(elf_, *word - bias_)) continue;
            const bool has_record = frame.frame_pointer == slot - 8;
            return {word, slot + 8,
                    has_record ? frame.machine.read(slot - 8) : frame.frame_pointer};
        }
        return {};
    }

    // On arm64 it makes a frame record.
    FrameRegisters caller_in_record(const NativeFrame& frame) const {
        const Word record = frame.frame_pointer, saved = frame.machine.read_at(record, 1);
        if (!saved || *record - *frame.stack_pointer >= largest_yjit_frame ||
            !follows_indirect_call(elf_, (*saved & frame.abi.code_address_mask) - bias_))
            return {};
        return {saved, *record + 16, frame.machine.read(*record)};
    }

    const ElfView& elf_;
    uint64_t bias_;
    const Section* text_ = elf_.section(".text");
    Cfi cfi_{elf_, {}}; // read when first asked
    HashMap<uint64_t, bool> has_frame_pointer_;
    SharedName name_ = std::make_shared<LiveName>("[yjit]", PERFPLUG_MODULE_JIT,
                                                  std::vector<LiveFunction>{{"compiled Ruby"}});
};

} // namespace

std::unique_ptr<FrameReader> make_native_reader(const LoadedRuntime& loaded) {
    require_known_machine(loaded.elf);
    return std::make_unique<NativeReader>(loaded);
}

} // namespace perfplug::cruby
