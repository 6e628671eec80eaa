// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/library-plugins.h"

#include <glob.h>

#include <string>

#include "common/base/error.h"

namespace perfplug::tracepoint {
namespace {

using Library = Handle<void, dlclose>;

// The plugins don't link to libtraceevent, but expect its symbols in the global scope. Returns
// the library's path.
std::string share_library() {
    void* const ours = reinterpret_cast<void*>(&tep_register_event_handler);
    Dl_info library{};
    if (!dladdr(ours, &library)) fail("--traceevent-plugins: can't tell where libtraceevent is");
    const Library program(dlopen(nullptr, RTLD_NOW));
    const void* global = dlsym(program.get(), "tep_register_event_handler");
    if (global && global != ours)
        fail_usage(
            "--traceevent-plugins can't work inside perf, where they would bind to perf's own copy "
            "of libtraceevent; run `perfplug script --traceevent-plugins` instead");
    const Library shared(dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL));
    return library.dli_fname;
}

std::vector<std::string> plugin_paths(const std::string& library) {
    const std::string folder = library.substr(0, library.rfind('/')) + "/traceevent/plugins";
    glob_t found{};
    const Handle<glob_t, globfree> owner(&found);
    if (glob((folder + "/*.so").c_str(), 0, nullptr, &found) != 0)
        fail("--traceevent-plugins: there are none in {}; on Debian, install libtraceevent1-plugin",
             folder);
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

void call(void* plugin, const char* function, tep_handle& tep) {
    if (void* found = dlsym(plugin, function)) reinterpret_cast<tep_plugin_load_func>(found)(&tep);
}

} // namespace

LibraryPlugins::LibraryPlugins(tep_handle& tep) : tep_(tep) {
    for (const std::string& path : plugin_paths(share_library())) {
        plugins_.emplace_back(dlopen(path.c_str(), RTLD_NOW));
        if (!plugins_.back()) fail("--traceevent-plugins: {}", dlerror());
    }
    for (const Library& plugin : plugins_) call(plugin.get(), TEP_PLUGIN_LOADER_NAME, tep_);
}

LibraryPlugins::~LibraryPlugins() {
    for (const Library& plugin : plugins_) call(plugin.get(), TEP_PLUGIN_UNLOADER_NAME, tep_);
}

} // namespace perfplug::tracepoint
