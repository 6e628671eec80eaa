// SPDX-License-Identifier: MIT
// libtraceevent's own plugins, which print some events in their own way.
#pragma once

#include <dlfcn.h>
#include <event-parse.h>

#include <vector>

#include "common/base/handle.h"

namespace perfplug::tracepoint {

// Loads those that are installed beside the library. tep_load_plugins() is of no use here: it
// also runs whatever is in the home folder.
class LibraryPlugins {
public:
    explicit LibraryPlugins(tep_handle& tep);
    LibraryPlugins(const LibraryPlugins&) = delete;
    ~LibraryPlugins();

private:
    tep_handle& tep_;
    std::vector<Handle<void, dlclose>> plugins_;
};

} // namespace perfplug::tracepoint
