// SPDX-License-Identifier: MIT
// From an address to its frame: the innermost loop of the whole program.
#pragma once

#include <perfplug/host.h>

#include <array>

#include "common/base/id-table.h"
#include "common/base/prefetch.h"
#include "common/perf-data/header.h"
#include "host/process/processes.h"
#include "host/stacks/frames.h"

namespace perfplug {

class FrameFinder {
public:
    // With source.resolve, that is asked rather than the address spaces, which then only tell when
    // its answers expire.
    FrameFinder(Frames& frames, Workspace& workspace, const Header& header, KernelMaps& kernel,
                const perfplug_source& source);

    // For each sample. Unless `is_current`, nobody has kept the spaces up to date.
    void enter(const AddressSpace& user, bool is_current) {
        user_ = &user;
        remembers_ = is_current;
    }
    void leave() { user_ = &nothing_mapped_; }
    const AddressSpace& user_space() const { return *user_; }
    const AddressSpace& kernel_space() const { return kernel_; }
    bool remembers() const { return remembers_; }

    FrameId find(uint64_t address, unsigned context, unsigned role) {
        return find(address, tag_for(context, role));
    }

    // `number` is that of a live name in the recording.
    FrameId find_live(uint32_t number, uint64_t address, unsigned role) {
        return frames_.recorded(address, live_names_.location_of(live_names_.stored(number)),
                                PERFPLUG_USER, role);
    }

    // In a tag: any frame of the place will do. If it is another process's, find() says so in its
    // id.
    static constexpr uint32_t or_alike = 1 << 4;
    static constexpr FrameId is_foreign = 1U << 31;
    // All but the address, for a loop that needn't work it out each time.
    uint32_t tag_for(unsigned context, unsigned role) const {
        return tag_for(context == PERFPLUG_USER ? user_->id() : kernel_.id(), context, role);
    }
    static uint32_t tag_for(uint32_t space, unsigned context, unsigned role) {
        return space << SpaceIds::spare_bits | context << 2 | role;
    }
    FrameId find(uint64_t address, uint32_t tag) {
        const uint64_t hash = hash_of(address, tag);
        Remembered& near = near_cache_[hash >> (64 - near_cache_bits)];
        if (holds(near, address, tag)) [[likely]]
            return near.frame;
        Remembered& far = far_cache_[hash >> (64 - far_cache_bits)];
        if (!holds(far, address, tag)) far = {address, tag, look_up(address, tag)};
        if ((tag & 3) == PERFPLUG_RETURN_ADDRESS) near = far;
        return far.frame;
    }

    // Without side effects, and so only if it is at hand.
    FrameId peek(uint64_t address, uint32_t tag) const {
        const Remembered& far = far_slot(address, tag);
        return holds(far, address, tag) ? far.frame : PERFPLUG_NO_FRAME;
    }
    void prefetch(uint64_t address, uint32_t tag) const { prefetch_line(&far_slot(address, tag)); }

    // In the current process, or null. It lasts until the next call.
    const perfplug_mapping* code_mapping_at(uint64_t address);
    std::span<const perfplug_mapping* const> code_mappings();

    void forget_frames() {
        near_cache_.fill({});
        std::ranges::fill(far_cache_, Remembered{});
        given_names_.clear();
        mapped_space_ = SpaceIds::empty;
        mapping_pointers_.clear();
    }

    // Before a module is handed out: in a pipe, its build id may have come after its mapping.
    void complete_build_id(Module& module);

    // What source.resolve called the function at a frame, or null.
    struct GivenName {
        std::string name;
        uint64_t offset = 0;
    };
    bool is_given_names() const { return source_.resolve; }
    const GivenName* given_name(const perfplug_frame& frame) const;

private:
    // Return addresses are few and recur, so they get a table that stays in the processor's cache.
    static constexpr unsigned near_cache_bits = 12, far_cache_bits = 16;

    struct Remembered {
        uint64_t address = 0;
        uint32_t tag = UINT32_MAX;
        FrameId frame = PERFPLUG_NO_FRAME;
    };

    static uint64_t hash_of(uint64_t address, uint32_t tag) {
        constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        return (address + tag) * golden_ratio;
    }
    const Remembered& far_slot(uint64_t address, uint32_t tag) const {
        return far_cache_[hash_of(address, tag) >> (64 - far_cache_bits)];
    }
    bool holds(const Remembered& slot, uint64_t address, uint32_t tag) const {
        return slot.address == address && slot.tag == tag && remembers_;
    }
    Location locate(uint64_t address, unsigned context);
    FrameId look_up(uint64_t address, uint32_t tag);
    FrameId adopt(const perfplug_resolved& resolved, uint64_t address, unsigned context,
                  unsigned role);
    Module& module_for(const perfplug_resolved& resolved);

    Frames& frames_;
    Modules& modules_;
    LiveNames& live_names_;
    const Header& header_;
    const AddressSpace& kernel_;
    GuestKernel& guest_;
    const AddressSpace nothing_mapped_;
    const AddressSpace* user_ = &nothing_mapped_;
    perfplug_source source_;
    bool remembers_ = true;
    std::array<Remembered, 1 << near_cache_bits> near_cache_;
    std::vector<Remembered> far_cache_{size_t{1} << far_cache_bits};
    HashMap<std::string, Module*> resolved_modules_; // by name and build id
    HashMap<uint32_t, GivenName> given_names_;       // by place
    std::string key_;
    perfplug_mapping last_mapping_{};
    uint32_t mapped_space_ = SpaceIds::empty;
    IdTable<size_t> build_ids_searched_; // how many the header had then, by module
    std::vector<perfplug_mapping> mappings_;
    std::vector<const perfplug_mapping*> mapping_pointers_;
};

} // namespace perfplug
