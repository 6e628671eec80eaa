// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "common/base/error.h"
#include "host/process/modules.h"
#include "host/process/shared-map.h"

namespace perfplug {

struct Mapping {
    uint64_t start = 0, end = 0;
    uint64_t offset = 0; // of `start`; equal to it where offsets are addresses
    Module* module = nullptr;
    bool is_executable = true;

    uint64_t bias() const { return start - offset; }
    Mapping part(uint64_t from, uint64_t to) const {
        return {from, to, from - bias(), module, is_executable};
    }
    perfplug_mapping for_plugins() const {
        return {sizeof(perfplug_mapping), module, start, end, offset};
    }
};

// Hands out the ids of address spaces.
class SpaceIds {
public:
    static constexpr uint32_t empty = 0;
    static constexpr unsigned spare_bits = 5; // an id leaves these for FrameFinder's tags

    uint32_t next() {
        if (++last_ >> (32 - spare_bits))
            fail("more than {} changes of mappings; record less", last_ - 1);
        return last_;
    }

private:
    uint32_t last_ = empty;
};

// What is mapped where. Its id changes whenever that does, so whatever was worked out for an id
// stays true, for a forked copy too. A copy shares all that it doesn't change.
class AddressSpace {
public:
    explicit AddressSpace(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
        : by_end_(memory), before_exec_(memory), mappings_of_file_(memory) {}

    uint32_t id() const { return id_; }
    // The same for all spaces that have code of the same programs and libraries; 0 for none.
    uint64_t files_key() const { return files_key_; }
    // Those, and those that it has had, the latest first.
    const LoadedFile* loaded_files() const { return loaded_files_; }
    // How often each has code mapped now, by module id.
    const SharedMap<uint32_t>& mappings_of_file() const { return mappings_of_file_; }
    // The first of those, or null.
    const Module* program() const { return program_; }
    // Its process, and then those from which it inherited JIT code. Empty for the kernel.
    const std::vector<int32_t>& lineage() const { return lineage_; }

    void start_process(int32_t pid) { lineage_ = {pid}; }
    // A copy that stays as this is now.
    std::shared_ptr<const AddressSpace> snapshot() const;
    // After start_process(), for a child of fork().
    void inherit(const AddressSpace& parent, SpaceIds& ids);

    // After the ids have started again.
    void renumber(SpaceIds& ids);

    // Replaces whatever it overlaps.
    void map(const Mapping& mapping, SpaceIds& ids);
    void unmap(uint64_t start, uint64_t end, SpaceIds& ids);

    // While execve() runs, samples still point into the old program. It goes when the new one runs.
    void begin_exec(SpaceIds& ids);
    bool is_in_exec() const { return !before_exec_.empty(); }
    void end_exec(SpaceIds& ids);

    const Mapping* find(uint64_t address) const;
    Location locate(uint64_t address) const;

    const Mapping* code_mapping_at(uint64_t address) const;

    // These two leave the old program out.
    std::vector<Mapping> overlapping(uint64_t start, uint64_t end) const;
    std::vector<perfplug_mapping> code_mappings() const;

private:
    void add(const Mapping& mapping);
    void count(const Mapping& mapping, int change);

    SharedMap<Mapping> by_end_, before_exec_;
    SharedMap<uint32_t> mappings_of_file_; // by module id
    std::vector<int32_t> lineage_;
    const Module* program_ = nullptr;
    const LoadedFile* loaded_files_ = nullptr;
    mutable std::shared_ptr<const AddressSpace> snapshot_;
    uint64_t files_key_ = 0;
    uint32_t id_ = SpaceIds::empty;
    bool has_jit_code_ = false;
};

} // namespace perfplug
