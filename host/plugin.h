// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include "common/base/error.h"
#include "host/messages.h"
#include "host/options.h"
#include "host/plugin-file.h"

namespace perfplug {

class Plugin;
class Session;

// The table that a plugin gets, followed by what tells a service who is calling.
struct Services : perfplug_host {
    Session* session = nullptr;
    Plugin* plugin = nullptr; // null for the embedding program
};

// A plugin in this run.
class Plugin {
public:
    Plugin(PluginFile file, Messages& messages)
        : file_(std::move(file)), options_(entry().options), messages_(messages) {}
    Plugin(const Plugin&) = delete;

    std::string_view name() const { return entry().name; }
    const std::string& path() const { return file_.path(); }
    const perfplug_plugin& entry() const { return file_.entry(); }
    Options& options() { return options_; }
    const Options& options() const { return options_; }

    void open(const Services& services) {
        services_ = services;
        services_.plugin = this;
        const int status = entry().open ? entry().open(&services_, &state_) : PERFPLUG_OK;
        is_open_ = !is_failure(status);
        checked(status);
    }

    void close() {
        if (is_open_ && entry().close) entry().close(&services_, state_);
    }

    // To the plugin, this is a new run.
    void reopen() {
        close();
        state_ = nullptr;
        open(Services(services_));
    }

    // Runs a hook if the plugin has it. Throws Stop if it failed.
    template <class Hook, class... Args>
    int run(Hook perfplug_plugin::*hook, Args... args) {
        return entry().*hook ? checked((entry().*hook)(&services_, state_, args...)) : PERFPLUG_OK;
    }

private:
    static bool is_failure(int status) {
        return status != PERFPLUG_OK && status != PERFPLUG_SKIP && status != PERFPLUG_FINDINGS;
    }

    int checked(int status) {
        if (is_failure(status)) [[unlikely]]
            messages_.fail(status, fmt::format("the plugin {} ({}) failed without saying why",
                                               name(), path()));
        if (messages_.failure()) [[unlikely]]
            throw Stop();
        return status;
    }

    PluginFile file_;
    Options options_;
    Messages& messages_;
    Services services_{};
    void* state_ = nullptr;
    bool is_open_ = false;
};

} // namespace perfplug
