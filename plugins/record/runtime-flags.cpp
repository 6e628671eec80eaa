// SPDX-License-Identifier: MIT
#include "plugins/record/runtime-flags.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "plugins/record/child-process.h"

namespace perfplug::record {
namespace {

std::string_view value_of(const char* variable) {
    const char* value = std::getenv(variable);
    return trim(value ? value : "");
}

// The command, and the runtime's variables as `env` would take them.
std::string words_of_user(const Runtime& runtime, const std::vector<std::string>& command) {
    std::string words = fmt::to_string(fmt::join(command, " "));
    for (const char* variable : runtime.option_variables)
        if (variable && !value_of(variable).empty())
            words += fmt::format(" {}={}", variable, value_of(variable));
    return words;
}

// Its command line and its environment.
std::string start_words_of(int32_t pid) {
    std::string words = text_of_file(fmt::format("/proc/{}/cmdline", pid)) +
                        text_of_file(fmt::format("/proc/{}/environ", pid));
    std::ranges::replace(words, '\0', ' ');
    return words;
}

bool has_any(std::string_view text, std::span<const std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) {
        return !word.empty() && text.find(word) != text.npos;
    });
}

} // namespace

std::vector<RuntimeSetting> runtime_settings(const std::vector<std::string>& command) {
    std::vector<RuntimeSetting> settings;
    for (const Runtime* runtime : all_runtimes()) {
        if (runtime->flags_need_tmp && access("/tmp", W_OK) != 0) continue;
        for (const RuntimeFlag& flag : runtime->record_flags)
            if (!has_any(words_of_user(*runtime, command), flag.opposites))
                settings.push_back({runtime, flag});
    }
    return settings;
}

void tell_of_settings(const Host& host, const std::vector<RuntimeSetting>& settings) {
    std::vector<std::string_view> variables;
    for (const RuntimeSetting& setting : settings) {
        host.say(PERFPLUG_DEBUG, "adding {} to {}", setting.added.flag, setting.added.variable);
        variables.push_back(setting.added.variable);
    }
    host.say(PERFPLUG_NOTE, "added profiling flags to {}", fmt::join(variables, ", "));
}

// Ours come first, because later flags win.
std::vector<std::string> environment_with(const std::vector<RuntimeSetting>& settings) {
    std::vector<std::string> environment = current_environment();
    for (const RuntimeSetting& setting : settings) {
        const std::string variable(setting.added.variable);
        const std::string_view users = value_of(variable.c_str());
        std::erase_if(environment,
                      [&](const std::string& old) { return old.starts_with(variable + '='); });
        environment.push_back(
            users.empty() ? setting.text()
                          : fmt::format("{}{}{}", setting.text(), setting.added.separator, users));
    }
    return environment;
}

std::vector<RuntimeSetting> frame_flags_in_environment() {
    std::vector<RuntimeSetting> settings;
    for (const Runtime* runtime : all_runtimes())
        for (const char* variable : runtime->option_variables)
            if (variable && has_any(value_of(variable), {&runtime->frame_flag, 1}))
                settings.push_back({runtime, {variable, runtime->frame_flag}});
    return settings;
}

std::vector<std::string> frame_flags_of(const std::set<int32_t>& pids) {
    std::vector<std::string> flags;
    for (const Runtime* runtime : all_runtimes()) {
        if (runtime->library.empty()) continue;
        std::set<int32_t> users = pids;
        std::erase_if(users, [&](int32_t pid) {
            return !has_any(text_of_file(fmt::format("/proc/{}/maps", pid)),
                            {&runtime->library, 1});
        });
        if (!users.empty() && std::ranges::all_of(users, [&](int32_t pid) {
                return has_any(start_words_of(pid), {&runtime->frame_flag, 1});
            }))
            flags.emplace_back(runtime->frame_flag);
    }
    return flags;
}

bool was_told_to_be_profiled(const Runtime& runtime, int32_t pid) {
    const std::string words = start_words_of(pid);
    return has_any(words, runtime.map_flags) || has_any(words, {&runtime.frame_flag, 1});
}

} // namespace perfplug::record
