// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"
#include "common/perf-data/header.h"
#include "common/plugin/host.h"

namespace perfplug {

// The header of a recording as the host shows it, and as the repaired file will have it.
class Headers {
public:
    Headers(Host host, const perfplug_recording& recording);

    const Header& recorded() const { return recorded_; }
    const Header& repaired() const { return repaired_; }

    // Takes in the events and sections that a pipe has added.
    void update();
    void add_feature(uint32_t number, std::vector<uint8_t> section) {
        repaired_.features[number] = std::move(section);
    }

private:
    void add_event(const perfplug_event& event);
    bool misleads_perf(uint64_t sample_type) const;
    void repair_attr(std::span<uint8_t> stored) const;
    void repair_descriptions(std::vector<uint8_t>& section) const;

    Host host_;
    const perfplug_recording* recording_;
    Header recorded_, repaired_;
};

} // namespace perfplug
