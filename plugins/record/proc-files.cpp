// SPDX-License-Identifier: MIT
#include "plugins/record/proc-files.h"

#include <csignal>
#include <filesystem>
#include <map>

#include "common/base/text.h"

namespace perfplug::record {
namespace {

// By its number in proc(5), or empty. The second is the name, which may hold any character.
std::string stat_field(const std::string& path, size_t number) {
    const std::string line = text_of_file(path);
    const auto fields = split(trim(std::string_view(line).substr(line.rfind(')') + 1)), ' ');
    return std::string(number - 3 < fields.size() ? fields[number - 3] : "");
}

} // namespace

std::optional<int64_t> kernel_setting(std::string_view name) {
    return parse_number<int64_t>(trim(text_of_file(fmt::format("/proc/sys/kernel/{}", name))));
}

std::string status_field(int32_t pid, std::string_view name) {
    const std::string status = text_of_file(fmt::format("/proc/{}/status", pid));
    for (const std::string_view line : split(status, '\n'))
        if (line.substr(0, line.find(':')) == name)
            return std::string(trim(line.substr(line.find(':') + 1)));
    return "";
}

bool status_has_bit(int32_t pid, std::string_view name, unsigned bit) {
    return parse_number<uint64_t>(status_field(pid, name), 16).value_or(0) >> bit & 1;
}

char scheduler_state(int32_t tid) {
    constexpr size_t state = 3;
    return stat_field(fmt::format("/proc/{0}/task/{0}/stat", tid), state)[0];
}

uint64_t first_stack_pointer(int32_t pid) {
    constexpr size_t startstack = 28;
    return parse_number<uint64_t>(stat_field(fmt::format("/proc/{}/stat", pid), startstack))
        .value_or(0);
}

uint64_t times_run(int32_t tid) {
    const std::string line = text_of_file(fmt::format("/proc/{}/schedstat", tid));
    return parse_number<uint64_t>(trim(std::string_view(line).substr(line.rfind(' ') + 1)))
        .value_or(0);
}

std::vector<int32_t> ids_in(const std::string& folder) {
    std::vector<int32_t> ids;
    std::error_code is_gone;
    for (std::filesystem::directory_iterator entry(folder, is_gone), end; entry != end;
         entry.increment(is_gone))
        if (const auto id = parse_number<int32_t>(entry->path().filename().native()))
            ids.push_back(*id);
    return ids;
}

int32_t status_number(int32_t pid, std::string_view name) {
    const std::string field = status_field(pid, name);
    return int32_t(parse_number<uint32_t>(field.substr(0, field.find('\t'))).value_or(UINT32_MAX));
}

std::vector<int32_t> with_descendants(std::vector<int32_t> family) {
    std::multimap<int32_t, int32_t> children;
    for (const int32_t pid : ids_in("/proc"))
        if (pid != getpid()) children.emplace(status_number(pid, "PPid"), pid);
    for (size_t i = 0; i < family.size(); ++i)
        while (const auto child = children.extract(family[i])) family.push_back(child.mapped());
    return family;
}

bool has_exited(int32_t pid) {
    if (kill(pid, 0) != 0) return errno == ESRCH;
    return status_field(pid, "State").starts_with('Z') && status_field(pid, "Threads") == "1";
}

bool has_own_mounts(int32_t pid) {
    const auto differs = [&](std::string_view link) {
        const std::string theirs = fmt::format("/proc/{}/{}", pid, link);
        return access(theirs.c_str(), F_OK) == 0 &&
               !is_same_file(fmt::format("/proc/self/{}", link), theirs);
    };
    return differs("ns/mnt") || differs("root");
}

} // namespace perfplug::record
