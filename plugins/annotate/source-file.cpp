// SPDX-License-Identifier: MIT
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "plugins/annotate/listing.h"

namespace perfplug {
namespace {

constexpr uint64_t largest_source = 256 << 20;

std::vector<std::string_view> lines_of(std::string_view text) {
    text = without_byte_order_mark(text);
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        lines.push_back(line.substr(0, line.find_last_not_of(" \t\r\f") + 1));
    }
    return lines;
}

// The first line with code is often the brace below a head of several lines.
uint32_t head_line(std::span<const std::string_view> lines, uint32_t first,
                   std::string_view function) {
    constexpr uint32_t longest_head = 8;
    const std::string_view name = function.substr(function.find_last_of(":.#") + 1);
    for (uint32_t number = first; number > 0 && first - number < longest_head; --number) {
        const std::string_view line = lines[number - 1];
        if (number < first && line.starts_with('}')) break;
        if (line.find(name) != line.npos) return number;
    }
    return first;
}

// Below each --source-dir with ever fewer of its folders, then below --symfs, then as it is.
std::vector<std::string> find_copies(const Host& host, const std::string& path) {
    std::vector<std::string> places;
    for (const std::string_view folder : host.options("source-dir"))
        for (size_t at = 0; at < path.size(); ++at)
            if (at == 0 || path[at - 1] == '/')
                places.push_back(fmt::format("{}/{}", folder, path.substr(at)));
    if (const char* symfs = host.option("symfs"))
        places.push_back(fmt::format("{}/{}", symfs, path));
    places.push_back(path);
    std::erase_if(places, [](const std::string& place) { return !is_regular_file(place); });
    return places;
}

// False if the file is too short to be the one that was compiled.
bool add_lines(ListedFile& file, std::string_view content, std::string_view function) {
    const std::vector<std::string_view> lines = lines_of(content);
    uint32_t last = file.lines.rbegin()->first;
    if (last > lines.size()) return false;
    const uint32_t first = head_line(lines, file.lines.begin()->first, function);
    if (last < lines.size() && trim(lines[last]) == "}" && !lines[last - 1].starts_with('}'))
        ++last;
    for (uint32_t number = first; number <= last; ++number)
        file.lines[number].text = lines[number - 1];
    return true;
}

} // namespace

time_t changed_at(const char* path) {
    struct stat status {};
    return stat(path, &status) == 0 ? status.st_mtime : 0;
}

void add_source_text(const Host& host, ListedFile& file, const std::string& path,
                     std::string_view function, const SourceChecksums& checksums,
                     time_t made_at) try {
    const std::vector<std::string> copies = find_copies(host, path);
    for (const std::string& copy : copies) {
        host.protect_input(copy);
        const std::string content = read_regular_file(copy, largest_source);
        if (!checksums.empty() && !checksums.fit(content)) continue;
        if (!add_lines(file, content, function))
            fail("{} is shorter than the file that was compiled", copy);
        if (checksums.empty() && made_at && changed_at(copy.c_str()) > made_at)
            host.say(PERFPLUG_WARNING,
                     "{} is newer than its binary or recording, so lines may have moved", copy);
        return;
    }
    if (!copies.empty()) fail("{} is not the file that was compiled, by its MD5", copies[0]);
    if (std::ranges::none_of(file.lines, [](const auto& line) { return !!line.second.text; }))
        host.say(PERFPLUG_NOTE, "{} was not found; --source-dir DIR points at the source", path);
} catch (const Error& error) {
    host.say(PERFPLUG_WARNING, "{}; --source-dir DIR points at another copy", error.what());
}

} // namespace perfplug
