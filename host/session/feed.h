// SPDX-License-Identifier: MIT
// Samples that another program feeds us, with the file that they come from if it can be read.
#pragma once

#include <perfplug/host.h>

#include "common/perf-data/reader.h"
#include "host/session/pass.h"

namespace perfplug {

class Feed {
public:
    Feed(const perfplug_source& source, Workers& workers);

    const Header& header() const { return header_; }
    void attach(Pass& pass);

    uint32_t add_event(const char* name, const perf_event_attr& attr);
    void add_map(const perfplug_fed_map& map);
    Threads& threads();
    const perfplug_stack* add_sample(const perfplug_fed_sample& fed, bool reads_stack);
    void finish();

private:
    Pass& started();
    void replay_until(uint64_t time);

    std::optional<Reader> reader_;
    const Record* pending_ = nullptr;
    Header header_;
    Pass* pass_ = nullptr;
    bool resolves_, is_live_, has_begun_ = false;
};

} // namespace perfplug
