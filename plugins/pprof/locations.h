// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <tuple>

#include "common/base/id-table.h"
#include "common/plugin/host.h"
#include "plugins/pprof/kernel-images.h"
#include "plugins/pprof/profile-proto.h"
#include "plugins/pprof/string-table.h"

namespace perfplug {

// The locations that samples name, with their functions and mappings. A module has one mapping for
// all processes, at an address of our choosing.
class Locations {
public:
    Locations(const Host& host, StringTable& strings, const KernelImages& kernel_images)
        : host_(host), strings_(strings), kernel_images_(kernel_images) {}

    uint32_t id_of(FrameId frame) {
        uint32_t& id = by_frame_[frame];
        if (!id) id = id_of_place(host_.frame(frame));
        return id;
    }

    // Once all samples have been seen.
    void write(proto::Builder<proto::ProfileField>& profile);

private:
    struct BinaryMapping {
        uint64_t id = 0;
        const perfplug_module* module = nullptr;
        uint64_t lowest = UINT64_MAX, highest = 0; // offsets
        uint64_t locations = 0;
        bool has_functions = false, has_lines = false;

        uint64_t address_of(uint64_t offset) const;
    };
    using FunctionKey = std::tuple<uint64_t, uint64_t, uint64_t>; // name, system name, file

    uint32_t id_of_place(const perfplug_frame& frame);
    uint64_t function_id(const perfplug_symbol& symbol);
    BinaryMapping& mapping_of(const perfplug_module& module);
    MappedRange range_of(const BinaryMapping& mapping) const;
    void write_location(proto::Builder<proto::ProfileField>& profile, FrameId id);
    void write_mapping(proto::Builder<proto::ProfileField>& profile, const BinaryMapping& mapping);

    Host host_;
    StringTable& strings_;
    const KernelImages& kernel_images_;
    IdTable<uint32_t> by_frame_, by_place_, by_module_;
    std::vector<FrameId> locations_;
    std::vector<BinaryMapping> mappings_;
    std::vector<FunctionKey> functions_;
    HashMap<FunctionKey, uint64_t> function_ids_;
};

} // namespace perfplug
