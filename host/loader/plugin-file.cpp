// SPDX-License-Identifier: MIT
#include "host/loader/plugin-file.h"

#include <dirent.h>

#include <cstdlib>
#include <map>

#include "common/base/file.h"
#include "common/base/text.h"
#include "host/base/sized-struct.h"
#include "host/loader/deep-binding.h"
#include "host/loader/plugin-inspection.h"

namespace perfplug {
namespace {

constexpr uint32_t oldest_abi = 1;
constexpr size_t smallest_entry = offsetof(perfplug_plugin, operands);

void close_folder(DIR* folder) {
    closedir(folder);
}

// Beside this library, so that a moved prefix and the uninstalled build find their own plugins.
std::string installed_folder() {
    Dl_info library{};
    dladdr(&oldest_abi, &library);
    const Handle<char, std::free> real(realpath(library.dli_fname, nullptr));
    const std::string_view path = real ? real.get() : library.dli_fname;
    return fmt::format("{}perfplug/plugins", path.substr(0, path.size() - base_name(path).size()));
}

perfplug_plugin checked_copy(const perfplug_plugin& entry, const std::string& path) {
    if (entry.abi < oldest_abi || entry.abi > PERFPLUG_ABI)
        fail(
            "{}: built for plugin ABI {}, but this perfplug runs ABI {} to {}; rebuild the plugin "
            "against this perfplug's plugin.h",
            path, entry.abi, oldest_abi, PERFPLUG_ABI);
    if (entry.size < smallest_entry || !entry.name)
        fail("{}: its perfplug_entry lacks a size or a name", path);
    const std::optional<perfplug_plugin> copy = in_our_size(entry);
    if (!copy) fail("{}: it has hooks that this perfplug doesn't know; use a newer perfplug", path);
    return *copy;
}

} // namespace

PluginFile::PluginFile(std::string path, bool deep_bind) : path_(std::move(path)) {
    inspect_plugin(path_);
    // NODELETE: a plugin's libraries may leave threads and exit handlers behind.
    const int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    library_.reset(deep_bind ? dlopen_deeply(path_.c_str(), flags) : dlopen(path_.c_str(), flags));
    if (!library_) fail("cannot load a plugin: {}", dlerror());
    const void* entry = dlsym(library_.get(), entry_name);
    if (!entry) refuse_without_entry(path_);
    entry_ = checked_copy(*static_cast<const perfplug_plugin*>(entry), path_);
}

std::vector<std::string> plugin_folders() {
    const char* variable = secure_getenv("PERFPLUG_PLUGIN_PATH");
    std::vector<std::string> folders;
    for (const std::string_view folder : split(variable ? variable : "", ':'))
        folders.emplace_back(folder);
    // Each ABI has a folder, so that two can be installed together.
    const std::string installed = installed_folder();
    for (uint32_t abi = PERFPLUG_ABI; abi >= oldest_abi; --abi)
        folders.push_back(fmt::format("{}-{}", installed, abi));
    return folders;
}

std::optional<std::string> find_plugin(std::string_view name) {
    if (name.find('/') != std::string_view::npos) return std::nullopt;
    for (const std::string& folder : plugin_folders())
        if (std::string path = fmt::format("{}/{}.so", folder, name); is_regular_file(path))
            return path;
    return std::nullopt;
}

std::vector<std::string> all_plugin_paths() {
    std::map<std::string, std::string> by_name;
    for (const std::string& folder : plugin_folders()) {
        const Handle<DIR, close_folder> listing(opendir(folder.c_str()));
        while (const dirent* file = listing ? readdir(listing.get()) : nullptr)
            if (std::string_view(file->d_name).ends_with(".so"))
                by_name.emplace(file->d_name, folder + '/' + file->d_name);
    }
    std::vector<std::string> paths;
    paths.reserve(by_name.size());
    for (const auto& [name, path] : by_name) paths.push_back(path);
    return paths;
}

} // namespace perfplug
