// SPDX-License-Identifier: MIT
// Makes a plugin's one export from a class:
//
//     const perfplug_plugin perfplug_entry = perfplug::define_plugin<Folded>({.name = "folded",
//     ...});
//
// The class is constructed from a Host. It has a method for each hook that it wants, named like
// the hook, taking references and returning a perfplug_status or nothing; `classify` returns
// the number for a place. It fails by throwing.
#pragma once

#include <type_traits>

#include "common/plugin/host.h"
#include "config.h"

namespace perfplug {

using Operands = std::span<const char* const>;

struct About {
    const char* name = nullptr;
    const char* summary = nullptr;
    const char* operands = nullptr;
    const perfplug_option* options = nullptr;
    uint32_t needs = 0;
    uint64_t traits = 0;
    bool reads_culprits = false;
};

namespace detail {

// No exception may cross the ABI.
template <class Action>
int guarded(const perfplug_host* host, Action action) noexcept {
    try {
        if constexpr (std::is_void_v<decltype(action())>) {
            action();
            return PERFPLUG_OK;
        } else {
            return action();
        }
    } catch (const ServiceFailed&) {
        return PERFPLUG_FAILED;
    } catch (const UsageError& error) {
        return host->fail(host, PERFPLUG_USAGE, "%s", error.what());
    } catch (const std::exception& error) {
        return host->fail(host, PERFPLUG_FAILED, "%s", message_of(error));
    }
}

template <class Plugin, auto Method, class... Args>
int hook(const perfplug_host* host, void* state, Args*... args) {
    return guarded(host, [&] { return (static_cast<Plugin*>(state)->*Method)(*args...); });
}

template <class Plugin>
int command_hook(const perfplug_host* host, void* state, int count, const char* const* operands) {
    return guarded(host,
                   [&] { return static_cast<Plugin*>(state)->command(Operands(operands, count)); });
}

template <class Plugin>
int field_hook(const perfplug_host* host, void* state, const perfplug_sample* sample,
               const char* name, perfplug_value* value) {
    return guarded(host, [&] { return static_cast<Plugin*>(state)->field(*sample, name, *value); });
}

template <class Plugin>
int classify_hook(const perfplug_host* host, void* state, const perfplug_frame* frame,
                  uint32_t space, uint64_t* number) {
    return guarded(host, [&] { *number = static_cast<Plugin*>(state)->classify(*frame, space); });
}

} // namespace detail

template <class Plugin>
constexpr perfplug_plugin define_plugin(const About& about) {
    using detail::hook;
    perfplug_plugin entry{};
    entry.size = sizeof entry;
    entry.abi = PERFPLUG_ABI;
    entry.name = about.name;
    entry.version = PACKAGE_VERSION;
    entry.summary = about.summary;
    entry.operands = about.operands;
    entry.options = about.options;
    entry.needs = about.needs;
    entry.traits = about.traits | PERFPLUG_CLASSIFIES_PLACES |
                   (about.reads_culprits ? 0 : PERFPLUG_IGNORES_CULPRITS);
    entry.open = [](const perfplug_host* host, void** state) {
        return detail::guarded(host, [&] { *state = new Plugin(Host(host)); });
    };
    entry.close = [](const perfplug_host*, void* state) { delete static_cast<Plugin*>(state); };
    if constexpr (requires { &Plugin::command; }) entry.command = detail::command_hook<Plugin>;
    if constexpr (requires { &Plugin::report; }) entry.report = hook<Plugin, &Plugin::report>;
    if constexpr (requires { &Plugin::begin; }) entry.begin = hook<Plugin, &Plugin::begin>;
    if constexpr (requires { &Plugin::finish; }) entry.finish = hook<Plugin, &Plugin::finish>;
    if constexpr (requires { &Plugin::unwind; }) entry.unwind = hook<Plugin, &Plugin::unwind>;
    if constexpr (requires { &Plugin::foresee; }) entry.foresee = hook<Plugin, &Plugin::foresee>;
    if constexpr (requires { &Plugin::stack; }) entry.stack = hook<Plugin, &Plugin::stack>;
    if constexpr (requires { &Plugin::frame; }) entry.frame = hook<Plugin, &Plugin::frame>;
    if constexpr (requires { &Plugin::sample; }) entry.sample = hook<Plugin, &Plugin::sample>;
    if constexpr (requires { &Plugin::record; }) entry.record = hook<Plugin, &Plugin::record>;
    if constexpr (requires { &Plugin::forget; }) entry.forget = hook<Plugin, &Plugin::forget>;
    if constexpr (requires { &Plugin::field; }) entry.field = detail::field_hook<Plugin>;
    if constexpr (requires { &Plugin::classify; }) entry.classify = detail::classify_hook<Plugin>;
    return entry;
}

} // namespace perfplug
