// SPDX-License-Identifier: MIT
#include "plugins/record/runtime-flags.h"

#include <fmt/format.h>

#include <filesystem>

#include "common/base/text.h"
#include "plugins/record/child-process.h"
#include "plugins/record/proc-files.h"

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

bool has_any(std::string_view text, std::span<const std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) {
        return !word.empty() && text.find(word) != text.npos;
    });
}

// The runtime in this file, if it is of a version whose code the flags would name.
const Runtime* runtime_that_flags_name(const ElfView& elf) {
    const Runtime* runtime = runtime_in(elf);
    if (!runtime || runtime->record_flags.empty() || !runtime->takes_record_flags(elf))
        return nullptr;
    return !runtime->writes_perf_map || runtime->writes_perf_map(elf) ? runtime : nullptr;
}

} // namespace

std::vector<RuntimeSetting> runtime_settings(const std::vector<std::string>& command) {
    std::vector<RuntimeSetting> settings;
    for (const Runtime* runtime : all_runtimes()) {
        if (runtime->flags_need_tmp && access("/tmp", W_OK) != 0) continue;
        for (const auto& [variable, flag, opposites] : runtime->record_flags) {
            if (has_any(words_of_user(*runtime, command), opposites)) continue;
            if (!settings.empty() && settings.back().variable == variable)
                settings.back().added += fmt::format(" {}", flag);
            else
                settings.push_back({std::string(variable), std::string(flag)});
        }
    }
    return settings;
}

void tell_of_settings(const Host& host, const std::vector<RuntimeSetting>& settings) {
    std::vector<std::string_view> variables;
    for (const RuntimeSetting& setting : settings) {
        host.say(PERFPLUG_DEBUG, "adding {} to {}", setting.added, setting.variable);
        variables.push_back(setting.variable);
    }
    host.say(PERFPLUG_NOTE, "added profiling flags to {}", fmt::join(variables, ", "));
}

// Ours come first, because later flags win.
std::vector<std::string> environment_with(const std::vector<RuntimeSetting>& settings) {
    std::vector<std::string> environment = current_environment();
    for (const RuntimeSetting& setting : settings) {
        const std::string_view users = value_of(setting.variable.c_str());
        std::erase_if(environment, [&](const std::string& old) {
            return old.starts_with(setting.variable + '=');
        });
        environment.push_back(
            fmt::format("{}{}{}", setting.text(), users.empty() ? "" : " ", users));
    }
    return environment;
}

bool user_wants_perf_maps(const std::vector<std::string>& command) {
    return std::ranges::any_of(all_runtimes(), [&](const Runtime* runtime) {
        return !runtime->record_flags.empty() &&
               has_any(words_of_user(*runtime, command), runtime->map_flags);
    });
}

std::vector<RuntimeSetting> frame_flags_in_environment() {
    std::vector<RuntimeSetting> settings;
    for (const Runtime* runtime : all_runtimes())
        for (const char* variable : runtime->option_variables)
            if (variable && has_any(value_of(variable), {&runtime->frame_flag, 1}))
                settings.push_back({variable, std::string(runtime->frame_flag)});
    return settings;
}

std::vector<std::string> frame_flags_of(const std::set<int32_t>& pids) {
    const auto file_has = [](int32_t pid, std::string_view file, std::string_view text) {
        return has_any(text_of_file(fmt::format("/proc/{}/{}", pid, file)), {&text, 1});
    };
    std::vector<std::string> flags;
    for (const Runtime* runtime : all_runtimes()) {
        if (runtime->library.empty()) continue;
        std::set<int32_t> users = pids;
        std::erase_if(users, [&](int32_t pid) { return !file_has(pid, "maps", runtime->library); });
        if (!users.empty() && std::ranges::all_of(users, [&](int32_t pid) {
                return file_has(pid, "cmdline", runtime->frame_flag) ||
                       file_has(pid, "environ", runtime->frame_flag);
            }))
            flags.emplace_back(runtime->frame_flag);
    }
    return flags;
}

void remove_idle_logs(const std::string& folder, const std::set<int32_t>& pids) {
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(folder, ignored))
        for (const Runtime* runtime : all_runtimes())
            if (runtime->pid_of_log &&
                pids.contains(runtime->pid_of_log(file.path().filename().native())) &&
                runtime->is_idle_log(text_of_file(file.path())))
                std::filesystem::remove(file.path(), ignored);
}

// A stack in generated code may have no frame of the runtime that made it.
void RuntimeWatch::on_frame(const perfplug_frame& frame, const perfplug_sample& sample) {
    if (!frame.module) return;
    const int32_t pid = sample.thread->pid;
    note(*frame.module, pid);
    if (frame.module->kind == PERFPLUG_MODULE_JIT && with_jit_code_.insert(pid).second)
        for (const perfplug_mapping* mapping : host_.mappings(sample.space))
            note(*mapping->module, pid);
}

void RuntimeWatch::note(const perfplug_module& file, int32_t pid) {
    if (file.kind != PERFPLUG_MODULE_USER) return;
    Module& module = modules_[file.id];
    if (!std::exchange(module.is_known, true)) {
        const perfplug_binary* binary = host_.binary(file);
        if (const Runtime* runtime =
                binary ? runtime_that_flags_name(ElfView(binary->elf)) : nullptr) {
            module.processes = &processes_[runtime->name];
            module.processes->runtime = runtime;
        }
    }
    if (module.processes && std::exchange(module.latest_pid, pid) != pid)
        module.processes->pids.insert(pid);
}

} // namespace perfplug::record
