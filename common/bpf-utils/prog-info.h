// SPDX-License-Identifier: MIT
// A bpf_prog_info and the arrays that it points to, in one block, laid out as perf stores it:
//
//     u32 info length, u32 data length, u64 mask of arrays
//     the bpf_prog_info, whose pointers hold offsets into the data
//     the data: each array, rounded up to 8 bytes
#pragma once

#include <vector>

#include "common/base/bytes.h"
#include "common/bpf-utils/prog-arrays.h"

namespace perfplug::bpf {

// An array whose records may be longer than the type that we read them as.
struct Records {
    Bytes bytes;
    size_t record_size = 1;

    size_t size() const { return bytes.size() / record_size; }
    template <class T>
    T at(size_t index) const {
        T record;
        std::memcpy(&record, bytes.data() + index * record_size, sizeof record);
        return record;
    }
};

class ProgInfo {
public:
    // Asks the kernel for a program's info, with those of `arrays` that it lets us see.
    static ProgInfo fetch(int program_fd, uint64_t arrays = all_prog_arrays);
    // Reads a stored block, and converts it to our byte order and our length of info. Arrays that
    // don't lie within the data are left out of the mask: perf stores such for those it was denied.
    static ProgInfo read(Cursor& stored);

    Bytes block() const { return bytes_of(words_.data(), words_.size() * sizeof(uint64_t)); }
    const bpf_prog_info& info() const { return head().info; }
    uint64_t arrays() const { return head().arrays; }
    // Empty if the block lacks the array, or holds addresses at the moment.
    Records records(ProgArray which) const;

    // The kernel and libbpf want addresses. Those are good only until the block is copied.
    void offsets_to_addresses();
    void addresses_to_offsets();

private:
    struct Head {
        uint32_t info_length, data_length;
        uint64_t arrays;
        bpf_prog_info info;
    };

    ProgInfo(uint64_t arrays, uint32_t data_length);

    Head& head() { return *reinterpret_cast<Head*>(words_.data()); }
    const Head& head() const { return *reinterpret_cast<const Head*>(words_.data()); }
    uint8_t* data() { return reinterpret_cast<uint8_t*>(&head() + 1); }
    void move_pointers(uint64_t distance);
    bool holds(const ArrayDescriptor& array) const;
    void leave_out(const ArrayDescriptor& array);

    std::vector<uint64_t> words_;
};

} // namespace perfplug::bpf
