// SPDX-License-Identifier: MIT
// Reads the samples of one recording, and counts those that it can't.
#pragma once

#include "common/plugin/host.h"
#include "plugins/tracepoint/formats.h"

namespace perfplug::tracepoint {

class EventDecoder {
public:
    EventDecoder(Host host, const TracingData& data, bool with_library_plugins);
    EventDecoder(const EventDecoder&) = delete;

    // Null for what is no tracepoint, or has no usable format.
    const EventFormat* format_of(const perfplug_event& event) const;

    // Puts the sample into payload(). Null if it has none, or a damaged one.
    const EventFormat* load(const perfplug_sample& sample);
    Payload& payload() { return payload_; }
    // Of the sample that was loaded last.
    std::string_view text(const EventFormat& format);

    void report_problems() const;

private:
    struct Problems {
        uint64_t unread = 0, unprinted = 0;
        const char* why_unread = "";
        uint64_t last_unread_time = UINT64_MAX; // a sample is loaded once for each use
    };

    static char* name_address(void* decoder, unsigned long long* address, char** module);

    Host host_;
    std::endian order_;
    Formats formats_;
    Payload payload_;
    PayloadPrinter printer_;
    std::map<std::string, Problems> problems_; // by event
};

} // namespace perfplug::tracepoint
