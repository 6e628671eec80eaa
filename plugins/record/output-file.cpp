// SPDX-License-Identifier: MIT
#include "plugins/record/output-file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/output/overwrite-guard.h"
#include "plugins/record/child-process.h"

namespace perfplug::record {
namespace {

bool is_open_as(int descriptor, const struct stat& file) {
    struct stat ours {};
    return fstat(descriptor, &ours) == 0 && ours.st_dev == file.st_dev &&
           ours.st_ino == file.st_ino;
}

} // namespace

OutputFile::OutputFile(const Host& host, const Request& request) : path_(request.output) {
    struct stat old {};
    const bool exists = stat(path_.c_str(), &old) == 0;
    is_standard_output_ =
        path_ == "-" || (exists && !S_ISCHR(old.st_mode) && is_open_as(STDOUT_FILENO, old));
    if (is_standard_output_)
        adopt(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    else if (const auto descriptor = descriptor_named(end_of_links(path_)))
        adopt(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
    else if (exists && !S_ISREG(old.st_mode)) // a device or FIFO must not be renamed
        adopt(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
    else
        choose_target(host, request);
}

void OutputFile::discard() {
    if (!hidden_.empty()) unlink(std::exchange(hidden_, "").c_str());
}

// NAME.old is replaced only if there is a NAME.
void OutputFile::choose_target(const Host& host, const Request& request) {
    std::error_code problem;
    const std::filesystem::path real = std::filesystem::weakly_canonical(path_, problem);
    target_ = problem ? path_ : real.string();
    for (const std::string& replaced : {path_, target_ + ".old"}) {
        if (!is_regular_file(target_)) break;
        const OverwriteGuard guard(replaced, host.flag("force"));
        for (const std::string& word : request.command)
            if (word != "-") guard.check_main_input(word);
        if (!request.command.empty()) guard.check_main_input(find_program(request.command[0]));
        guard.check_is_old_recording();
    }
    if (access(std::filesystem::absolute(target_).parent_path().c_str(), W_OK | X_OK) != 0)
        fail_to_write();
}

void OutputFile::adopt(int descriptor) {
    if (descriptor >= 0) file_.reset(fdopen(descriptor, "w"));
    if (!file_) fail_to_write();
    if (isatty(descriptor)) fail_usage("-o {} is a terminal; name a file, or use a pipe", path_);
}

// Only its owner may read it, as with perf: a recording tells where the kernel lies.
FileDescriptor OutputFile::lock(const std::string& path, int flags) const {
    FileDescriptor file(
        open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR));
    const int kind = flags == O_RDONLY ? LOCK_SH : LOCK_EX; // NFS allows no other
    struct stat named {};
    const bool is_taken = file ? (flock(file.get(), kind | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                                     lstat(path.c_str(), &named) != 0 ||
                                     !is_open_as(file.get(), named)
                               : errno == EEXIST;
    if (is_taken) fail("another recording is being written to {}; give -o another name", path_);
    return file;
}

// The hidden name is the same for all runs, so that only one can have it. That one then looks for a
// run that has published already.
void OutputFile::claim() {
    if (!is_regular()) return;
    const std::filesystem::path target(target_);
    const std::string hidden =
        target.parent_path() / fmt::format(".{}.new", target.filename().native());
    if (const FileDescriptor left_by_killed_run = lock(hidden, O_RDWR)) unlink(hidden.c_str());
    const FileDescriptor file = lock(hidden, O_WRONLY | O_CREAT | O_EXCL);
    if (!file) fail_to_write();
    hidden_ = hidden;
    adopt(fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
    lock(target_, O_RDONLY);
}

void OutputFile::publish() {
    const std::string hidden = std::exchange(hidden_, ""), backup = target_ + ".old";
    if (hidden.empty()) return;
    struct stat old {};
    const bool has_old = stat(target_.c_str(), &old) == 0 && old.st_size > 0;
    if ((has_old && std::rename(target_.c_str(), backup.c_str()) != 0) ||
        std::rename(hidden.c_str(), target_.c_str()) != 0)
        fail("cannot keep the earlier {} as {}: {}. The new recording is {}; rename it", path_,
             backup, std::strerror(errno), hidden);
}

void OutputFile::fail_to_write() const {
    fail("cannot write {}: {}; give -o another name", path_, std::strerror(errno));
}

} // namespace perfplug::record
