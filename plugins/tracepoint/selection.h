// SPDX-License-Identifier: MIT
// What --where and --weight do to the samples of one recording.
#pragma once

#include "plugins/tracepoint/filter.h"
#include "plugins/tracepoint/off-cpu.h"

namespace perfplug::tracepoint {

class Selection {
public:
    // Offers the weights, and refuses a condition that doesn't suit the recorded events.
    Selection(Host host, EventDecoder& decoder, const perfplug_recording& recording,
              const std::optional<Condition>& where);

    bool is_off_cpu() const { return off_cpu_.has_value(); }
    // False to drop the sample.
    bool weigh(perfplug_sample& sample);
    void observe(const perfplug_record& record) {
        if (off_cpu_) off_cpu_->observe(record);
    }
    void finish() const;

private:
    // What becomes of one event's samples.
    struct Rule {
        const perfplug_event* event = nullptr;
        std::optional<FieldFilter> filter;
        const Field* weight = nullptr;
        bool is_off_cpu = false;
        std::string lacks; // what they are all dropped for, or empty
        uint64_t dropped = 0, negative = 0;
    };

    void check_names(std::span<const EventFormat* const> formats) const;
    void offer_weights(std::span<const EventFormat* const> formats, std::endian order);
    Rule make_rule(const perfplug_event& event) const;
    Rule& rule_for(const perfplug_event& event);

    Host host_;
    EventDecoder& decoder_;
    const std::optional<Condition>& where_;
    std::string weight_field_;
    std::optional<OffCpu> off_cpu_;
    std::vector<Rule> rules_; // by event
};

} // namespace perfplug::tracepoint
