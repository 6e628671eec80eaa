// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "common/base/text.h"
#include "common/plugin/host.h"
#include "plugins/pprof/profile-proto.h"

namespace perfplug {

// profile.proto's table of strings. Readers insist on valid UTF-8, and print it as it is.
class StringTable {
public:
    StringTable() { index(""); }

    // Null is the empty string.
    uint64_t index(const char* text) { return index(std::string_view(text ? text : "")); }
    uint64_t index(std::string_view text) {
        const auto [entry, is_new] = indices_.try_emplace(std::string(text), table_.size());
        if (is_new) table_.push_back(printable(text));
        return entry->second;
    }

    const std::vector<std::string>& table() const { return table_; }

private:
    HashMap<std::string, uint64_t> indices_;
    std::vector<std::string> table_;
};

struct MappedRange {
    const char* file = "";
    uint64_t start = 0, limit = 0, offset = 0;
};

// pprof works out where a kernel was loaded from its mapping's name and start, so these must be as
// its own converter of perf.data has them: as recorded.
class KernelImages {
public:
    void take(const perfplug_record& record, std::endian order);
    // For the kernel or one of its modules. The limit is 0 if it is unknown.
    std::optional<MappedRange> find(const perfplug_module& module) const;

private:
    struct Recorded {
        std::string file;
        uint64_t size = 0, offset = 0;
    };

    std::map<uint64_t, Recorded> by_start_;
};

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
