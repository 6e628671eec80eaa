// SPDX-License-Identifier: MIT
// What a sample holds of its thread: registers, and a copy of the top of the stack.
#pragma once

#include <array>
#include <optional>

#include "common/base/bytes.h"
#include "common/base/prefetch.h"

namespace perfplug {

using Word = std::optional<uint64_t>;

// In a sample that was made from outside, where /proc tells only the stack pointer and the pc.
constexpr uint64_t unknown_register = 0xa5a5a5a5a5a5a5a5;

// Registers go by their bit in sample_regs_user, and -1 is one that no sample has.
class Machine {
public:
    static constexpr int register_count = 64;
    static constexpr uint64_t largest_stack = 8 << 20; // the usual RLIMIT_STACK

    void start(Bytes stack, uint64_t stack_start, std::endian order, unsigned word_size) {
        stack_ = stack;
        stack_start_ = stack_start;
        order_ = order;
        word_size_ = word_size;
        known_ = 0;
        prefetched_ = 0;
        ran_off_stack_ = false;
    }

    Word get(int reg) const {
        return reg >= 0 && (known_ >> reg & 1) ? Word(values_[reg]) : Word();
    }
    void set(int reg, Word value) {
        if (reg < 0) return;
        values_[reg] = value.value_or(0);
        known_ = (known_ & ~(uint64_t{1} << reg)) | uint64_t{value.has_value()} << reg;
    }

    Word read(uint64_t address) {
        const uint64_t at = address - stack_start_;
        if (at < stack_.size() && stack_.size() - at >= word_size_)
            return word_size_ == 8 ? load<uint64_t>(&stack_[at], order_)
                                   : load<uint32_t>(&stack_[at], order_);
        ran_off_stack_ = ran_off_stack_ || at < largest_stack;
        return std::nullopt;
    }
    // Some words above an address, if that is known.
    Word read_at(Word base, int words = 0) {
        return base ? read(*base + int64_t{words} * word_size_) : Word();
    }

    // Nobody has read the copy yet, and each frame tells where the next one is.
    void prefetch_above(uint64_t address) {
        constexpr uint64_t distance = 12 * cache_line;
        const uint64_t at = address - stack_start_;
        if (at >= stack_.size()) return;
        const uint64_t end = std::min<uint64_t>(at + distance, stack_.size());
        for (prefetched_ = std::max(prefetched_, at); prefetched_ < end; prefetched_ += cache_line)
            prefetch_line(&stack_[prefetched_]);
    }

    unsigned word_size() const { return word_size_; }
    bool is_below_stack(uint64_t address) const { return address < stack_start_; }
    // The kernel can't fault a page in while it samples, so its copy stops at the first absent one.
    bool stops_at_absent_page(uint32_t wanted_size) const {
        constexpr uint64_t smallest_page = 4096;
        return (stack_start_ + stack_.size()) % smallest_page == 0 &&
               stack_.size() + smallest_page <= wanted_size;
    }
    // Whether a longer copy would have held something that was asked for.
    bool ran_off_stack() const { return ran_off_stack_; }

private:
    std::array<uint64_t, register_count> values_{};
    uint64_t known_ = 0;
    Bytes stack_;
    uint64_t stack_start_ = 0, prefetched_ = 0;
    std::endian order_ = std::endian::little;
    unsigned word_size_ = 8;
    bool ran_off_stack_ = false;
};

} // namespace perfplug
