// SPDX-License-Identifier: MIT
#include "plugins/record/jit/jit-files.h"

#include <fcntl.h>

#include "common/base/text.h"
#include "common/symbols/file-search.h"
#include "common/symbols/perf-maps.h"
#include "common/symbols/running-process.h"
#include "plugins/record/jit/sample-clock.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// Null if the process sees what we do.
std::shared_ptr<const FileDescriptor> own_folder(int32_t pid, const std::string& file) {
    if (!has_own_mounts(pid)) return nullptr;
    return std::make_shared<FileDescriptor>(
        open(path_in_process(pid, folder_part(file)).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

std::string our_path(const JitFiles::File& file) {
    if (!file.folder) return file.path;
    return fmt::format("{}/{}", path_of_descriptor(file.folder->get()), base_name(file.path));
}

bool is_still_there(const JitFiles::File& file) {
    struct stat status {};
    return lstat(our_path(file).c_str(), &status) == 0 &&
           is_open_as(file.list->file().descriptor(), status);
}

} // namespace

// A short process is gone before we can look, but is most likely where its parent is.
JitFiles::JitFiles(Host host, GrowthWatch& watch, int32_t pid, time_t oldest,
                   const JitFiles* parent)
    : host_(host), watch_(watch), pid_(pid), oldest_(oldest) {
    files_.push_back({perf_map_name(pid), parent ? parent->files_[0].folder : nullptr});
    if (parent) users_ = parent->users_;
}

void JitFiles::locate() {
    if (std::exchange(is_located_, true) || has_exited(pid_)) return;
    users_ = status_field(pid_, "Uid");
    File& map = files_[0];
    map.path = perf_map_name(inner_pid(pid_));
    map.folder = own_folder(pid_, map.path);
}

bool JitFiles::may_have_written(uid_t owner) const {
    if (owner == 0 || owner == geteuid()) return true;
    const std::string now = status_field(pid_, "Uid");
    return std::ranges::count(split(now.empty() ? users_ : now, '\t'), std::to_string(owner));
}

// Anyone can put a link or a pipe in /tmp, and we may be root.
void JitFiles::open_list(File& file) {
    const FileDescriptor place(open(our_path(file).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (!place || fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_mtime < oldest_)
        return;
    if (!may_have_written(status.st_uid)) {
        if (std::exchange(file.is_refused, true)) return;
        return host_.say(PERFPLUG_WARNING, "{}: belongs to another user than process {}; ignored",
                         printable(file.path), pid_);
    }
    FileDescriptor readable(open(path_of_descriptor(place.get()).c_str(), O_RDONLY | O_CLOEXEC));
    if (!readable) return;
    const auto growing = std::make_shared<GrowingFile>(std::move(readable));
    const auto format = &file == files_.data() ? perf_map_format : jitdump_format;
    file.list = std::make_unique<CodeList>(growing, format, watch_.add(growing));
}

// Some JITs change their mappings thousands of times a second.
void JitFiles::look_for_map() {
    constexpr uint64_t interval = 1'000'000;
    if (files_[0].list || monotonic_now() - looked_at_ < interval) return;
    looked_at_ = monotonic_now();
    locate();
    open_list(files_[0]);
}

void JitFiles::add_dump(std::string_view path) {
    constexpr size_t most_files = 16;
    if (files_.size() == most_files || std::ranges::count(files_, path, &File::path)) return;
    locate();
    File dump{std::string(path)};
    dump.folder = folder_part(dump.path) == folder_part(files_[0].path)
                      ? files_[0].folder
                      : own_folder(pid_, dump.path);
    open_list(files_.emplace_back(std::move(dump)));
}

// Java writes its map anew each time that it is asked to.
void JitFiles::read_on(File& file) try {
    if (!file.list || !is_still_there(file) || file.list->was_rewritten()) open_list(file);
    if (file.list) file.list->read_on();
} catch (const Error& error) {
    host_.say(PERFPLUG_WARNING, "{}: {}, so some JIT code will lack its name", printable(file.path),
              error.what());
}

void JitFiles::read_until(uint64_t time) {
    if (time < read_at_) return;
    read_at_ = monotonic_now();
    locate();
    for (File& file : files_) read_on(file);
}

bool JitFiles::has_any() const {
    return std::ranges::any_of(files_, [](const File& file) { return file.list != nullptr; });
}

// LLVM makes a folder for each dump.
void JitFiles::remove_all() {
    for (File& file : files_) {
        if (!file.list) open_list(file);
        if (!file.list || !is_still_there(file)) continue;
        unlink(our_path(file).c_str());
        if (!file.folder && file.path.find("/llvm-IR-jit-") != file.path.npos)
            rmdir(folder_part(file.path).c_str());
    }
}

} // namespace perfplug::record
