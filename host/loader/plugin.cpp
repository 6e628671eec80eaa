// SPDX-License-Identifier: MIT
#include "host/loader/plugin.h"

namespace perfplug {
namespace {

bool is_failing_status(int status) {
    return status != PERFPLUG_OK && status != PERFPLUG_SKIP && status != PERFPLUG_FINDINGS;
}

} // namespace

void Plugin::open(const Services& services) {
    services_ = services;
    services_.plugin = this;
    const auto& hook = entry().open;
    const int status = hook ? call(&hook, [&] { return hook(&services_, &state_); }) : PERFPLUG_OK;
    is_open_ = !is_failing_status(status);
    checked(status);
}

void Plugin::close() noexcept {
    if (!std::exchange(is_open_, false) || !entry().close) return;
    call(&entry().close, [&] {
        entry().close(&services_, state_);
        return PERFPLUG_OK;
    });
}

void Plugin::reopen() {
    close();
    state_ = nullptr;
    open(Services(services_));
}

bool Plugin::may_return(int status) const {
    const perfplug_plugin& hooks = entry();
    if (status == PERFPLUG_SKIP)
        return running_ == &hooks.sample || running_ == &hooks.field || running_ == &hooks.begin ||
               running_ == &hooks.foresee;
    return status == PERFPLUG_FINDINGS && (running_ == &hooks.command || running_ == &hooks.report);
}

std::string Plugin::sentence_about_hook(std::string_view deed) const {
    const perfplug_plugin& hooks = entry();
    const std::pair<HookAddress, const char*> names[] = {
        {&hooks.open, "open"},         {&hooks.close, "close"},     {&hooks.command, "command"},
        {&hooks.report, "report"},     {&hooks.begin, "begin"},     {&hooks.finish, "finish"},
        {&hooks.unwind, "unwind"},     {&hooks.stack, "stack"},     {&hooks.frame, "frame"},
        {&hooks.sample, "sample"},     {&hooks.record, "record"},   {&hooks.field, "field"},
        {&hooks.classify, "classify"}, {&hooks.foresee, "foresee"}, {&hooks.forget, "forget"}};
    for (const auto& [address, hook] : names)
        if (address == running_)
            return fmt::format("the `{}` hook of the plugin {} ({}) {}", hook, name(), path(),
                               deed);
    return fmt::format("the plugin {} ({}), outside its hooks, {}", name(), path(), deed);
}

void Plugin::blame(std::string_view deed) {
    if (running_ == &entry().close)
        messages_.say(PERFPLUG_WARNING, sentence_about_hook(deed));
    else
        messages_.fail(PERFPLUG_FAILED, sentence_about_hook(deed));
}

void Plugin::tell_of_status(int status) {
    if (status == PERFPLUG_FAILED || status == PERFPLUG_USAGE)
        messages_.fail(status, sentence_about_hook("failed without saying why"));
    else if (is_failing_status(status))
        blame(fmt::format("returned {}, which is no perfplug_status", status));
    else
        messages_.say(PERFPLUG_WARNING,
                      sentence_about_hook(fmt::format(
                          "returned {}, which that hook may not; it counts as PERFPLUG_OK",
                          status == PERFPLUG_SKIP ? "PERFPLUG_SKIP" : "PERFPLUG_FINDINGS")));
}

void Plugin::tell_of_exception() {
    try {
        throw;
    } catch (const std::exception& error) {
        blame(fmt::format("let an exception out: {}", message_of(error)));
    } catch (...) {
        blame("let an exception out");
    }
}

} // namespace perfplug
