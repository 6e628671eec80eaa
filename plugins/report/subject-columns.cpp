// SPDX-License-Identifier: MIT
#include "plugins/report/subject-columns.h"

namespace perfplug {
namespace {

Table::Column column_of(Key key) {
    switch (key) {
    case Key::function: return {"Function", Table::Kind::name};
    case Key::binary: return {"Binary", Table::Kind::text};
    case Key::file: return {"File", Table::Kind::path};
    case Key::line: return {"Line", Table::Kind::name};
    case Key::comm: return {"Command", Table::Kind::path};
    case Key::thread: return {"Thread", Table::Kind::path};
    case Key::state: return {"State", Table::Kind::text};
    default: return {"Process", Table::Kind::path};
    }
}

// c, b/c and a/b/c
std::vector<std::string_view> ends_of(std::string_view path) {
    std::vector<std::string_view> ends;
    for (size_t at = path.size(); at-- > 0;)
        if (at == 0 || path[at - 1] == '/') ends.push_back(path.substr(at));
    return ends;
}

} // namespace

SubjectColumns::SubjectColumns(const Grouping& grouping,
                               std::span<const SubjectShare* const> shares)
    : grouping_(grouping) {
    HashSet<std::string_view> paths;
    for (const SubjectShare* share : shares) {
        paths.insert(share->subject.binary);
        paths.insert(share->subject.file);
    }
    for (const std::string_view path : paths)
        for (const std::string_view end : ends_of(path)) ++paths_by_end_[end];
}

std::string SubjectColumns::short_path(const std::string& path) const {
    for (const std::string_view end : ends_of(path))
        if (paths_by_end_.at(end) == 1) return std::string(end);
    return path;
}

std::string SubjectColumns::text(const SubjectShare& share, Key key) const {
    const Subject& subject = share.subject;
    const std::string nameless = subject.function.empty() ? "[unknown]" : subject.function;
    switch (key) {
    case Key::function: return subject.function + (share.is_inlined ? " (inlined)" : "");
    case Key::binary:
        if (subject.binary.empty()) return grouping_.has(Key::function) ? "" : nameless;
        return short_path(subject.binary);
    case Key::file:
        if (!subject.file.empty()) return short_path(subject.file);
        return subject.binary.empty() ? nameless : short_path(subject.binary) + " (no source)";
    case Key::line:
        if (!subject.file.empty())
            return fmt::format("{}:{}", short_path(subject.file), subject.line);
        return grouping_.has(Key::function) ? "" : subject.function + " (no line)";
    case Key::comm: return subject.comm;
    case Key::state: return subject.state ? state_name(subject.state) : "-";
    default:
        return fmt::format("{} {}", subject.comm, key == Key::thread ? subject.tid : subject.pid);
    }
}

Table SubjectColumns::table(std::vector<Table::Column> columns) const {
    for (const Key key : grouping_.keys) columns.push_back(column_of(key));
    return Table(std::move(columns));
}

std::vector<Table::Cell> SubjectColumns::row(std::vector<Table::Cell> cells,
                                             const SubjectShare& share) const {
    for (const Key key : grouping_.keys) cells.push_back({text(share, key)});
    return cells;
}

} // namespace perfplug
