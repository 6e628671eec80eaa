// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <vector>

#include "common/base/error.h"
#include "host/frames.h"

namespace perfplug {

struct Mapping {
    uint64_t start = 0, end = 0;
    uint64_t offset = 0; // of `start`; equal to it where offsets are addresses
    Module* module = nullptr;
    bool is_executable = true;
    bool precedes_exec = false;
};

// Hands out the ids of address spaces.
class SpaceIds {
public:
    static constexpr uint32_t empty = 0;
    static constexpr unsigned spare_bits = 4; // an id leaves these for FrameFinder's tags

    uint32_t next() {
        if (++last_ >> (32 - spare_bits))
            fail("more than {} changes of mappings; record less", last_ - 1);
        return last_;
    }

private:
    uint32_t last_ = empty;
};

// What is mapped where. Its id changes whenever that does, so whatever was worked out for an id
// stays true, for a forked copy too.
class AddressSpace {
public:
    AddressSpace() = default;
    explicit AddressSpace(Memory& memory) : by_end_(&memory) {}

    uint32_t id() const { return id_; }

    // Replaces whatever it overlaps.
    void map(const Mapping& mapping, SpaceIds& ids);
    void unmap(uint64_t start, uint64_t end, SpaceIds& ids);

    // While execve() runs, samples still point into the old program. It goes when the new one runs.
    void begin_exec(SpaceIds& ids);
    bool is_in_exec() const { return is_in_exec_; }
    void end_exec(SpaceIds& ids);

    const Mapping* find(uint64_t address) const;
    Location locate(uint64_t address) const;
    std::vector<perfplug_mapping> code_mappings() const;

private:
    std::pmr::map<uint64_t, Mapping> by_end_;
    uint32_t id_ = SpaceIds::empty;
    bool is_in_exec_ = false;
};

} // namespace perfplug
