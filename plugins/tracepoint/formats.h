// SPDX-License-Identifier: MIT
// The formats of a recording's tracepoints, parsed by libtraceevent.
#pragma once

#include <map>
#include <optional>

#include "common/perf-data/tracing-data.h"
#include "plugins/tracepoint/library-plugins.h"
#include "plugins/tracepoint/printer.h"

namespace perfplug::tracepoint {

struct EventFormat {
    tep_event& event;
    std::string name; // system:event, safe to print
    PrintGuard guard;
};

class Formats {
public:
    // Leaves out a damaged format; throws DamagedTracingData if there are too many.
    Formats(const TracingData& data, bool with_library_plugins);

    tep_handle& handle() { return *tep_; }
    // By the id that is the event's `config`. Null if the format is absent or damaged.
    const EventFormat* find(uint64_t id) const;

private:
    void add_all(std::vector<TracingData::Format> sources);
    bool add(const TracingData::Format& source);

    TepHandle tep_;
    std::optional<LibraryPlugins> plugins_;
    std::map<uint64_t, EventFormat> by_id_;
};

} // namespace perfplug::tracepoint
