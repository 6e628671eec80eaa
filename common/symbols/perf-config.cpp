// SPDX-License-Identifier: MIT
#include "common/symbols/perf-config.h"

#include <absl/strings/ascii.h>
#include <sys/stat.h>

#include <cstdlib>

#include "common/base/file.h"
#include "common/base/text.h"

namespace perfplug {
namespace {

std::string_view take_until(std::string_view& rest, std::string_view ends) {
    const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
    rest.remove_prefix(taken.size());
    return taken;
}

// As in git: quotes keep blanks and comment signs, and a backslash escapes or joins lines.
std::string take_value(std::string_view& rest) {
    std::string value;
    bool is_quoted = false, has_gap = false;
    for (; !rest.empty() && rest[0] != '\n'; rest.remove_prefix(1)) {
        char c = rest[0];
        if (!is_quoted && (c == ';' || c == '#')) break;
        if (!is_quoted && (c == ' ' || c == '\t' || c == '\r')) {
            has_gap = !value.empty();
            continue;
        }
        if (std::exchange(has_gap, false)) value += ' ';
        if (c == '"') {
            is_quoted = !is_quoted;
        } else if (c == '\\' && rest.size() > 1) {
            rest.remove_prefix(rest.starts_with("\\\r\n") ? 2 : 1);
            c = rest[0];
            if (c != '\n') value += c == 't' ? '\t' : c == 'n' ? '\n' : c == 'b' ? '\b' : c;
        } else {
            value += c;
        }
    }
    return value;
}

bool is_switched_on(const char* variable) {
    const char* given = std::getenv(variable);
    const std::string value = absl::AsciiStrToLower(given ? given : "");
    return !value.empty() && value != "0" && value != "false" && value != "no" && value != "off";
}

// In rising order of precedence.
std::vector<std::string> config_files() {
    if (const char* only = std::getenv("PERF_CONFIG")) return {only};
    std::vector<std::string> paths;
    if (!is_switched_on("PERF_CONFIG_NOSYSTEM")) paths.emplace_back("/etc/perfconfig");
    const char* home = std::getenv("HOME");
    if (!home || is_switched_on("PERF_CONFIG_NOGLOBAL")) return paths;
    // Under sudo, perf ignores the file of the user who called it.
    const std::string own = std::string(home) + "/.perfconfig";
    struct stat status {};
    if (stat(own.c_str(), &status) == 0 && (status.st_uid == 0 || status.st_uid == geteuid()))
        paths.push_back(own);
    return paths;
}

std::optional<std::string> setting_in_file(const std::string& path, std::string_view name) {
    constexpr uint64_t largest_config_file = 1 << 20;
    return find_perf_setting(text_of_file(path, largest_config_file), name);
}

} // namespace

std::optional<std::string> find_perf_setting(std::string_view text, std::string_view name) {
    text = without_byte_order_mark(text);
    std::optional<std::string> found;
    std::string section;
    while (!text.empty()) {
        const std::string_view key = trim(take_until(text, "[=#;\n"));
        if (text.empty()) break;
        const char sign = text[0];
        text.remove_prefix(1);
        if (sign == '[') {
            section = take_until(text, "]\n");
            if (!text.empty()) text.remove_prefix(1);
        } else if (sign == '=') {
            std::string value = take_value(text);
            if (section.size() < name.size() &&
                absl::AsciiStrToLower(fmt::format("{}.{}", section, key)) == name)
                found = std::move(value);
        } else if (sign != '\n') {
            take_until(text, "\n");
        }
    }
    return found;
}

std::string build_id_cache_folder() {
    // perf sets this for what it runs and loads.
    if (const char* folder = std::getenv("PERF_BUILDID_DIR")) return folder;
    std::string folder;
    for (const std::string& path : config_files())
        folder = setting_in_file(path, "buildid.dir").value_or(folder);
    const char* home = std::getenv("HOME");
    return folder.empty() && home ? std::string(home) + "/.debug" : folder;
}

} // namespace perfplug
