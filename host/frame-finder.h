// SPDX-License-Identifier: MIT
// From an address to its frame: the innermost loop of the whole program.
#pragma once

#include <perfplug/host.h>

#include "common/perf-data/header.h"
#include "host/address-space.h"

namespace perfplug {

class FrameFinder {
public:
    // With source.resolve, that is asked rather than the address spaces, which then only tell when
    // its answers expire.
    FrameFinder(Frames& frames, const Header& header, const AddressSpace& kernel,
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
        const uint32_t space = context == PERFPLUG_USER ? user_->id() : kernel_.id();
        const uint32_t tag = space << SpaceIds::spare_bits | context << 2 | role;
        Remembered& slot = cache_[((address + tag) * golden_ratio) >> (64 - cache_bits)];
        if (slot.address != address || slot.tag != tag || !remembers_) [[unlikely]]
            slot = {address, tag, look_up(address, context, role)};
        return slot.frame;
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
    static constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    static constexpr unsigned cache_bits = 16;

    struct Remembered {
        uint64_t address = 0;
        uint32_t tag = UINT32_MAX;
        FrameId frame = PERFPLUG_NO_FRAME;
    };

    FrameId look_up(uint64_t address, unsigned context, unsigned role);
    FrameId adopt(const perfplug_resolved& resolved, uint64_t address, unsigned context,
                  unsigned role);
    Module& module_for(const perfplug_resolved& resolved);

    Frames& frames_;
    const Header& header_;
    const AddressSpace& kernel_;
    const AddressSpace nothing_mapped_;
    const AddressSpace* user_ = &nothing_mapped_;
    perfplug_source source_;
    bool remembers_ = true;
    std::vector<Remembered> cache_{size_t{1} << cache_bits};
    HashMap<std::string, Module*> resolved_modules_; // by name and build id
    HashMap<uint32_t, GivenName> given_names_;       // by place
    std::string key_;
};

} // namespace perfplug
