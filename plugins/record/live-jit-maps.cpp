// SPDX-License-Identifier: MIT
#include "plugins/record/live-jit-maps.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/base/text.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/runtime-flags.h"

namespace perfplug::record {
namespace {

bool may_hold_jit_code(std::string_view path) {
    if (path.starts_with('[')) return path != "[vdso]" && path != "[vsyscall]";
    return path.starts_with("//") || path.starts_with("/dev/") || path.ends_with(" (deleted)") ||
           path.starts_with("/memfd:") || path.starts_with("/anon_hugepage");
}

// Takes a number in hex off the start of a perf map's line.
std::optional<uint64_t> take_number(std::string_view& line) {
    std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line = trim(line.substr(word.size()));
    if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
    return parse_number<uint64_t>(word, 16);
}

} // namespace

void LiveJitMaps::on_map(const MapRecord& map) {
    if (may_hold_jit_code(map.path) && !processes_.contains(map.pid)) watch(map.pid);
}

void LiveJitMaps::on_fork(const TaskRecord& fork) {
    if (fork.pid == fork.parent_pid) return;
    note_working_folder(fork.parent_pid);
    if (processes_.contains(fork.parent_pid)) watch(fork.pid);
}

void LiveJitMaps::on_frame(const perfplug_frame& frame, int32_t pid) {
    if (!frame.module || has_live_name(frame) ||
        (frame.module->kind != PERFPLUG_MODULE_JIT && !may_hold_jit_code(frame.module->name)))
        return;
    if (frame.context != PERFPLUG_USER) return;
    addresses_.insert(frame.address);
    sampled_.insert(pid);
}

void LiveJitMaps::watch(int32_t pid) {
    JitProcess& process = processes_[pid] = JitProcess();
    const std::string pids = status_field(pid, "NSpid"); // the outermost first
    process.inner_pid = parse_number<int32_t>(pids.substr(pids.rfind('\t') + 1)).value_or(pid);
    if (has_own_mounts(pid))
        process.own_tmp = FileDescriptor(
            open(fmt::format("/proc/{}/root/tmp", pid).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    note_working_folder(pid);
}

void LiveJitMaps::note_working_folder(int32_t pid) {
    std::error_code is_gone;
    const auto folder = std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", pid), is_gone);
    if (!is_gone) working_folders_.insert(folder);
}

std::string LiveJitMaps::path_of_map(const JitProcess& process) {
    return fmt::format("{}/perf-{}.map",
                       process.own_tmp ? path_of_descriptor(process.own_tmp.get()) : "/tmp",
                       process.inner_pid);
}

std::string LiveJitMaps::read_map(const JitProcess& process) const {
    const std::string path = path_of_map(process);
    // Anyone can put a link in /tmp, and we may be root.
    const FileDescriptor file(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtime < oldest_)
        return "";
    return text_of_file(path_of_descriptor(file.get()));
}

// A return address may be the end of its function.
std::string LiveJitMaps::sampled_lines(std::string_view text) const {
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
        std::string_view rest = line;
        const auto start = take_number(rest), size = take_number(rest);
        if (!start || !size || rest.empty()) continue;
        const auto first = addresses_.lower_bound(*start);
        if (first != addresses_.end() && *first - *start <= *size)
            kept.append(line.substr(0, line.find('\0'))).push_back('\n');
    }
    return kept;
}

JitMapTexts LiveJitMaps::read_sampled_names() const {
    JitMapTexts maps;
    if (addresses_.empty()) return maps;
    for (const auto& [pid, process] : processes_)
        if (std::string lines = sampled_lines(read_map(process)); !lines.empty())
            maps[fmt::format("/tmp/perf-{}.map", pid)] = std::move(lines);
    return maps;
}

// Any other JIT has written its map for reasons of its own.
void LiveJitMaps::remove_maps() const {
    const auto is_from_flags = [](std::string_view line) {
        const bool has_name = take_number(line) && take_number(line);
        const Runtime* runtime = has_name ? runtime_owning(line) : nullptr;
        return runtime && !runtime->record_flags.empty();
    };
    for (const auto& [pid, process] : processes_) {
        const std::string text = has_exited(pid) ? read_map(process) : "";
        if (std::ranges::any_of(split(text, '\n'), is_from_flags))
            unlink(path_of_map(process).c_str());
    }
}

void LiveJitMaps::remove_logs() const {
    std::set<int32_t> pids;
    for (const auto& [pid, process] : processes_) pids.insert(process.inner_pid);
    if (pids.empty()) return;
    for (const std::string& folder : working_folders_) remove_idle_logs(folder, pids);
}

} // namespace perfplug::record
