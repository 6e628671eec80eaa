// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include <utility>

#include "common/base/error.h"
#include "host/base/messages.h"
#include "host/loader/plugin-file.h"
#include "host/options/options.h"

namespace perfplug {

class Plugin;
class Session;

// The table that a plugin gets, followed by what tells a service who is calling.
struct Services : perfplug_host {
    Session* session = nullptr;
    Plugin* plugin = nullptr; // null for the embedding program
};

// A plugin's wrong use of a service. The text continues a sentence that begins with the plugin.
struct Misuse : Error {
    using Error::Error;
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

    void open(const Services& services);
    void close() noexcept;
    // To the plugin, this is a new run.
    void reopen();

    // Runs a hook if the plugin has it. Throws Stop if it failed.
    template <class Hook, class... Args>
    int run(Hook perfplug_plugin::*member, Args... args) {
        const Hook& hook = entry().*member;
        if (!hook) return PERFPLUG_OK;
        return checked(call(&hook, [&] { return hook(&services_, state_, args...); }));
    }

    // Tells what the running hook did wrong, and ends the run unless that is `close`.
    void blame(std::string_view deed);

private:
    // A hook is known by its address in the entry.
    using HookAddress = const void*;

    template <class Action>
    int call(HookAddress hook, Action action) noexcept {
        const HookAddress outer = std::exchange(running_, hook);
        int status = PERFPLUG_FAILED;
        try {
            status = action();
            if (status != PERFPLUG_OK && !may_return(status)) [[unlikely]]
                tell_of_status(status);
        } catch (...) {
            tell_of_exception();
        }
        running_ = outer;
        return status;
    }

    int checked(int status) const {
        if (messages_.failure()) [[unlikely]]
            throw Stop();
        return status;
    }

    bool may_return(int status) const;
    void tell_of_status(int status);
    void tell_of_exception();
    std::string sentence_about_hook(std::string_view deed) const;

    PluginFile file_;
    Options options_;
    Messages& messages_;
    Services services_{};
    void* state_ = nullptr;
    HookAddress running_ = nullptr;
    bool is_open_ = false;
};

} // namespace perfplug
