// SPDX-License-Identifier: MIT
// The functions that the check has to know by name, since no file says that they are special.
#pragma once

#include "common/base/hash-map.h"
#include "common/check/image.h"

namespace perfplug::check {

enum class Callee : uint8_t {
    ordinary,
    never_returns,
    needs_no_frame, // called by design before a frame is set up, or from a leaf
    return_thunk,   // a jump to it is a return
    indirect_thunk, // a jump to it is a jump through a register
};

class Callees {
public:
    explicit Callees(const Image& image);

    // By the address of a function, a stub or a GOT slot.
    Callee at(uint64_t address) const {
        const auto found = special_.find(address);
        return found == special_.end() ? Callee::ordinary : found->second;
    }
    void add(uint64_t address, Callee callee) { special_.emplace(address, callee); }

private:
    HashMap<uint64_t, Callee> special_;
};

} // namespace perfplug::check
