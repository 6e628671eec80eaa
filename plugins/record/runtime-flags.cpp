// SPDX-License-Identifier: MIT
#include "plugins/record/runtime-flags.h"

#include <fmt/format.h>

#include <filesystem>

#include "common/base/text.h"
#include "plugins/record/child-process.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

struct RuntimeFlag {
    const char* variable;
    std::string_view flag;
    std::string_view opposite; // by which the user can refuse it
};

constexpr RuntimeFlag runtime_flags[] = {
    // Before version 17, a JVM would refuse to start with DumpPerfMapAtExit. Java 8 would even with
    // the first flag, but it doesn't read this variable.
    {"JDK_JAVA_OPTIONS", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-IgnoreUnrecognizedVMOptions"},
    {"JDK_JAVA_OPTIONS", "-XX:+UnlockDiagnosticVMOptions", "-XX:-UnlockDiagnosticVMOptions"},
    {"JDK_JAVA_OPTIONS", "-XX:+DumpPerfMapAtExit", "-XX:-DumpPerfMapAtExit"},
    // This one reaches every JVM, as the recording's command line will claim.
    {"JAVA_TOOL_OPTIONS", "-XX:+PreserveFramePointer", "-XX:-PreserveFramePointer"},
    {"NODE_OPTIONS", "--perf-basic-prof", "--no-perf-basic-prof"},
    {"NODE_OPTIONS", "--interpreted-frames-native-stack", "--no-interpreted-frames-native-stack"},
};

std::string_view value_of(const char* variable) {
    const char* value = std::getenv(variable);
    return trim(value ? value : "");
}

std::string words_of_user(const std::vector<std::string>& command) {
    return fmt::format("{} {} {} {} {}", fmt::join(command, " "), value_of("JAVA_TOOL_OPTIONS"),
                       value_of("JDK_JAVA_OPTIONS"), value_of("_JAVA_OPTIONS"),
                       value_of("NODE_OPTIONS"));
}

RuntimeSetting flags_in(const char* variable, std::string_view users_words) {
    std::vector<std::string_view> words;
    for (const RuntimeFlag& flag : runtime_flags)
        if (flag.variable == std::string_view(variable) &&
            users_words.find(flag.opposite) == std::string_view::npos)
            words.push_back(flag.flag);
    return {variable, fmt::to_string(fmt::join(words, " "))};
}

bool holds_only_housekeeping(const std::string& log) {
    constexpr std::string_view kinds[] = {"v8-version", "v8-platform",   "new",
                                          "delete",     "heap-capacity", "heap-available"};
    return std::ranges::all_of(split(log, '\n'), [&](std::string_view line) {
        return std::ranges::count(kinds, line.substr(0, line.find(',')));
    });
}

} // namespace

std::vector<RuntimeSetting> runtime_settings(const std::vector<std::string>& command) {
    const std::string users_words = words_of_user(command);
    std::vector<RuntimeSetting> settings = {flags_in("JAVA_TOOL_OPTIONS", users_words),
                                            flags_in("JDK_JAVA_OPTIONS", users_words)};
    if (access("/tmp", W_OK) == 0) { // Node aborts if it can't write its map
        settings.push_back(flags_in("NODE_OPTIONS", users_words));
        if (value_of("PYTHONPERFSUPPORT").empty() && value_of("PYTHON_PERF_JIT_SUPPORT").empty())
            settings.push_back({"PYTHONPERFSUPPORT", "1"});
    }
    std::erase_if(settings, [](const RuntimeSetting& setting) { return setting.added.empty(); });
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
    constexpr std::string_view flags[] = {"+DumpPerfMapAtExit", " --perf-basic-prof", "-X perf",
                                          "-Xperf"};
    const std::string words = words_of_user(command);
    return value_of("PYTHONPERFSUPPORT") == "1" ||
           std::ranges::any_of(flags, [&](auto flag) { return words.find(flag) != words.npos; });
}

bool has_runtime_flags(const Runtime& runtime) {
    return runtime.takes_record_flags != nullptr;
}

const Runtime* runtime_that_flags_name(const ElfView& elf) {
    const Runtime* runtime = runtime_in(elf);
    if (!runtime || !has_runtime_flags(*runtime) || !runtime->takes_record_flags(elf))
        return nullptr;
    return !runtime->writes_perf_map || runtime->writes_perf_map(elf) ? runtime : nullptr;
}

void remove_node_logs(const std::string& folder, const std::set<int32_t>& pids) {
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
        const std::string name = file.path().filename();
        const std::vector<std::string_view> parts = split(name, '-');
        if (parts.size() == 4 && name.starts_with("isolate-0x") && parts[3] == "v8.log" &&
            pids.contains(parse_number<int32_t>(parts[2]).value_or(0)) &&
            holds_only_housekeeping(text_of_file(file.path())))
            std::filesystem::remove(file.path(), ignored);
    }
}

} // namespace perfplug::record
