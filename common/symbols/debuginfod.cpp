// SPDX-License-Identifier: MIT
#include "common/symbols/debuginfod.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/handle.h"
#include "config.h"

#ifdef HAVE_LIBDEBUGINFOD
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#endif

namespace perfplug {

#ifdef HAVE_LIBDEBUGINFOD

// Linking libdebuginfod would load curl and some thirty more libraries at every start.
struct Debuginfod::Client {
    template <class Function>
    Function* function(const char* name) const {
        void* address = library ? dlsym(library, name) : nullptr;
        if (!address) fail("DEBUGINFOD_URLS is set, but {} can't be loaded", DEBUGINFOD_SONAME);
        return reinterpret_cast<Function*>(address);
    }

    // Gives a path, or an error number.
    std::pair<std::string, int> fetch(Part part, const std::string& build_id) const {
        const auto find = function<decltype(debuginfod_find_executable)>(
            part == Part::executable ? "debuginfod_find_executable" : "debuginfod_find_debuginfo");
        const auto* hex = reinterpret_cast<const unsigned char*>(build_id.c_str());
        char* path = nullptr;
        const FileDescriptor file(find(session.get(), hex, 0, &path));
        const Handle<char, std::free> owner(path);
        if (file && path) return {path, 0};
        return {"", -file.get()};
    }

    void* library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW); // never closed: curl has exit handlers
    std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> session{
        function<decltype(debuginfod_begin)>("debuginfod_begin")(),
        function<decltype(debuginfod_end)>("debuginfod_end")};
};

#else

struct Debuginfod::Client {
    static std::pair<std::string, int> fetch(Part, const std::string&) {
        fail("DEBUGINFOD_URLS is set, but this perfplug was built without debuginfod");
    }
};

#endif

Debuginfod::Debuginfod() = default;
Debuginfod::~Debuginfod() = default;

std::string Debuginfod::fetch(Part part, const std::string& build_id) {
    const char* servers = std::getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || build_id.empty()) return "";
    if (!client_) client_ = std::make_unique<Client>();
    if (has_timed_out_) fail("not asked, since an earlier request timed out");
    const auto [path, error] = client_->fetch(part, build_id);
    if (!path.empty()) return path;
    has_timed_out_ = error == ETIME || error == ETIMEDOUT;
    if (error == ENOENT) fail("no server in DEBUGINFOD_URLS has build id {}", build_id);
    fail("{}; check DEBUGINFOD_URLS, or unset it", std::strerror(error));
}

} // namespace perfplug
