// SPDX-License-Identifier: MIT
// What all recordings of a session share.
#pragma once

#include "common/base/workers.h"
#include "common/symbols/binary-cache.h"
#include "host/base/messages.h"
#include "host/options/options.h"
#include "host/process/link-maps.h"
#include "host/process/live-names.h"

namespace perfplug {

struct Workspace {
    Workspace(const Options& options, Messages& messages);
    ~Workspace() { workers.close(); } // their tasks use the rest

    // Closes the programs and libraries of all other modules. No job may be running.
    void close_binaries_but(const HashSet<const perfplug_module*>& in_use);

    const Options& options;
    Messages& messages;
    Workers workers;
    Memory memory;
    const SearchOptions search;
    BinaryCache binaries{search};
    Modules modules{memory};
    LiveNames live_names{memory, modules};
    LinkMaps link_maps{binaries};
    SpaceIds space_ids;
    uint32_t next_thread_id = 0, next_stack_id = 0;
};

} // namespace perfplug
