// SPDX-License-Identifier: MIT
#include "common/symbols/running-process.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/symbols/symbol-lines.h"

namespace perfplug {
namespace {

std::string read_process_file(int32_t pid, std::string_view name) {
    return text_of_file(fmt::format("/proc/{}/{}", pid, name), largest_symbol_file);
}

bool has_inode(const std::string& path, FileStamp stamp) {
    return is_regular_file(path) && !changes_since(path, stamp).has_other_inode;
}

} // namespace

std::vector<MapsLine> parse_maps(std::string& text) {
    std::vector<MapsLine> maps;
    for (SymbolLines lines(text); lines.next();) {
        MapsLine& map = maps.emplace_back();
        const std::string_view range = lines.word();
        const size_t dash = range.find('-');
        map.start = parse_number<uint64_t>(range.substr(0, dash), 16).value_or(0);
        map.end = parse_number<uint64_t>(range.substr(dash + 1), 16).value_or(0);
        map.permissions = lines.word();
        map.offset = lines.hex_number().value_or(0);
        map.device = lines.word();
        map.inode = parse_number<uint64_t>(lines.word()).value_or(0);
        map.path = lines.rest();
    }
    return maps;
}

std::string without_deleted_suffix(std::string_view name) {
    constexpr std::string_view suffix = " (deleted)";
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    return std::string(name);
}

std::string path_in_process(int32_t pid, const std::string& path) {
    return fmt::format("/proc/{}/root{}", pid, path);
}

std::string mapped_file_path(int32_t pid, const std::string& name, FileStamp stamp) {
    if (access(fmt::format("/proc/{}", pid).c_str(), F_OK) != 0) return "";
    const std::string path = without_deleted_suffix(name);
    // This one has its debug files beside it, and spares reading thousands of mappings.
    std::string in_root = path_in_process(pid, path);
    if (stamp.inode && has_inode(in_root, stamp)) return in_root;

    std::string maps = read_process_file(pid, "maps");
    for (const MapsLine& map : parse_maps(maps)) {
        const FileStamp mapped{map.inode, stamp.generation};
        // After chroot, the process's own paths lack the start of those that we are shown.
        if (!mapped.inode || (stamp.inode && !stamp.has_inode(mapped.inode)) ||
            !without_deleted_suffix(map.path).ends_with(path))
            continue;
        // The last needs CAP_SYS_ADMIN.
        for (const std::string& way :
             {in_root, fmt::format("/proc/{}/exe", pid),
              fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, map.start, map.end)})
            if (has_inode(way, mapped)) return way;
    }
    return "";
}

std::string process_root_of(const std::string& path) {
    constexpr std::string_view proc = "/proc/";
    if (!path.starts_with(proc)) return "";
    return path.substr(0, path.find('/', proc.size())) + "/root";
}

int32_t inner_pid(int32_t pid) {
    std::string status = read_process_file(pid, "status");
    for (SymbolLines lines(status); lines.next();)
        if (lines.word() == "NSpid:")
            while (!lines.rest().empty()) pid = parse_number<int32_t>(lines.word()).value_or(pid);
    return pid;
}

} // namespace perfplug
