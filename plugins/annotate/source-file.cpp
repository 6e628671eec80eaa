// SPDX-License-Identifier: MIT
#include "common/base/file.h"
#include "common/base/text.h"
#include "plugins/annotate/listing.h"

namespace perfplug {
namespace {

constexpr uint64_t largest_source = 256 << 20;

std::vector<std::string_view> lines_of(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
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

} // namespace

std::optional<std::string> find_source(const Host& host, const std::string& path) {
    std::vector<std::string> places;
    for (const std::string_view folder : host.options("source-dir"))
        for (size_t at = 0; at < path.size(); ++at)
            if (at == 0 || path[at - 1] == '/')
                places.push_back(fmt::format("{}/{}", folder, path.substr(at)));
    if (const char* symfs = host.option("symfs"))
        places.push_back(fmt::format("{}/{}", symfs, path));
    places.push_back(path);
    const auto found = std::ranges::find_if(places, is_regular_file);
    if (found == places.end()) return std::nullopt;
    host.protect_input(*found);
    return *found;
}

bool add_source_text(ListedFile& file, const std::string& path, std::string_view function) {
    const std::string content = read_regular_file(path, largest_source);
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

} // namespace perfplug
