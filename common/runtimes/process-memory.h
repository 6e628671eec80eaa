// SPDX-License-Identifier: MIT
// Another process's memory. It is untrusted, and changes while we read.
#pragma once

#include <type_traits>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug {

// What was read is not there, or can't be right. It costs a frame, and never the run.
struct Unverified : std::exception {
    explicit Unverified(const char* expectation) : expectation_(expectation) {}
    const char* what() const noexcept override { return expectation_; }

private:
    const char* expectation_;
};

// The expectation is for -v: "a method has a name".
inline void verify(bool holds, const char* expectation) {
    if (!holds) throw Unverified(expectation);
}

// Of a 64-bit process. Each read is a system call, and throws Unverified if it fails.
class ProcessMemory {
public:
    static constexpr size_t longest_read = 16 << 20;

    virtual ~ProcessMemory() = default;

    // How many bytes from that address on could be read. Any thread may call this.
    virtual size_t read_some(uint64_t address, std::span<uint8_t> into) const = 0;

    struct Piece {
        uint64_t address;
        std::span<uint8_t> into;
    };
    template <class T>
    static Piece piece_for(uint64_t address, T& value) {
        static_assert(std::is_trivially_copyable_v<T>);
        return {address, {reinterpret_cast<uint8_t*>(&value), sizeof value}};
    }
    // How many could be read, up to the first that can't. Together they cost far less than singly.
    virtual size_t read_pieces(std::span<const Piece> pieces) const;
    // The start and end of each mapping that other processes may have too. This is slow.
    virtual std::vector<std::pair<uint64_t, uint64_t>> shared_ranges() const { return {}; }

    template <class T>
    T read(uint64_t address) const {
        static_assert(std::is_trivially_copyable_v<T>);
        T value;
        fill(address, {reinterpret_cast<uint8_t*>(&value), sizeof value});
        return value;
    }
    uint64_t word(uint64_t address) const { return read<uint64_t>(address); }
    std::vector<uint8_t> bytes(uint64_t address, uint64_t size) const;
    // Up to its NUL, or `most` bytes of it.
    std::string text(uint64_t address, size_t most) const;

private:
    void fill(uint64_t address, std::span<uint8_t> into) const {
        verify(read_some(address, into) == into.size(), "the memory can be read");
    }
};

} // namespace perfplug
