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

std::filesystem::path folder_of(const std::string& path) {
    return std::filesystem::absolute(path).parent_path();
}

bool is_locked_by_another(const FileDescriptor& file, int kind) {
    return flock(file.get(), kind | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

} // namespace

OutputFile::OutputFile(const Host& host, const Request& request)
    : path_(request.output), most_files_(request.most_files) {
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
    if (request.file_duration && !is_regular())
        fail_usage("--switch-output needs -o to name a regular file");
}

// NAME.old is replaced only if there is a NAME.
void OutputFile::choose_target(const Host& host, const Request& request) {
    target_ = end_of_links(path_);
    for (const std::string& replaced : {path_, target_ + ".old"}) {
        if (!is_regular_file(target_)) break;
        const OverwriteGuard guard(replaced, host.flag("force"));
        for (const std::string& word : request.command)
            if (word != "-") guard.check_main_input(word);
        if (!request.command.empty()) guard.check_main_input(find_program(request.command[0]));
        guard.check_is_old_recording();
        check_it_can_be_replaced(end_of_links(replaced));
    }
    if (access(folder_of(target_).c_str(), W_OK | X_OK) != 0) fail_to_write();
}

// In a sticky folder, such as /tmp, only its owner may rename a file.
void OutputFile::check_it_can_be_replaced(const std::string& path) const {
    struct stat file {
    }, folder{};
    if (stat(path.c_str(), &file) != 0 || stat(folder_of(path).c_str(), &folder) != 0) return;
    const uid_t user = geteuid();
    const bool is_anothers =
        (folder.st_mode & S_ISVTX) && user != 0 && user != file.st_uid && user != folder.st_uid;
    if (is_anothers || S_ISDIR(file.st_mode))
        fail("cannot keep the earlier {}, because {} is {}; give -o another name", path_, path,
             is_anothers ? "another user's" : "a folder");
}

void OutputFile::adopt(int descriptor) {
    if (descriptor >= 0) file_.reset(fdopen(descriptor, "w"));
    if (!file_) fail_to_write();
    setvbuf(file_.get(), buffer_.data(), _IOFBF, buffer_.size());
    if (isatty(descriptor)) fail_usage("-o {} is a terminal; name a file, or use a pipe", path_);
}

// The runs in one folder start in turn, so each finds the other's file locked. Any other program
// that has locked the folder is not waited for.
void OutputFile::claim() {
    constexpr Seconds longest_start(3);
    constexpr off_t least_room = 16 << 10;
    if (!is_regular()) return;
    locked_folder_ =
        FileDescriptor(open(folder_of(target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    wait_until([&] { return !is_locked_by_another(locked_folder_, LOCK_EX); }, longest_start);
    if (is_locked_by_another(FileDescriptor(open(target_.c_str(), O_RDONLY | O_CLOEXEC)), LOCK_SH))
        fail("another recording is being written to {}; give -o another name", path_);

    if (!pending_.create(target_)) fail_to_write();
    const int file = pending_.descriptor();
    flock(file, LOCK_EX);
    fchmod(file, S_IRUSR | S_IWUSR); // as with perf: a recording tells where the kernel lies
    if (fallocate(file, FALLOC_FL_KEEP_SIZE, 0, least_room) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        fail("cannot write {}: {}; make room, or give -o another place", path_,
             std::strerror(errno));
    adopt(fcntl(file, F_DUPFD_CLOEXEC, 0));
}

void OutputFile::publish() {
    const std::lock_guard lock(naming_);
    const FileDescriptor until_the_end = std::move(locked_folder_);
    if (!pending_.is_pending()) return;
    struct stat old {};
    const bool has_old = stat(target_.c_str(), &old) == 0 && old.st_size > 0;
    if (has_old && std::rename(target_.c_str(), (target_ + ".old").c_str()) != 0) {
        const std::string cause = std::strerror(errno), wanted = path_;
        pending_.set_target(path_ = fmt::format("{}.{}", target_, getpid()));
        if (!pending_.publish()) fail_to_write();
        fail("cannot keep the earlier {0} as {0}.old: {1}. So the new one is {2}", wanted, cause,
             path_);
    }
    if (!pending_.publish()) fail_to_write();
}

void OutputFile::shelve() {
    constexpr long nanoseconds_in_hundredth = 10'000'000;
    publish();
    std::string name;
    wait_until([&] {
        timespec now{};
        clock_gettime(CLOCK_REALTIME, &now);
        std::array<char, 32> date{};
        tm local{};
        (void)strftime(date.data(), date.size(), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));
        name =
            fmt::format("{}.{}{:02}", target_, date.data(), now.tv_nsec / nanoseconds_in_hundredth);
        return access(name.c_str(), F_OK) != 0;
    });
    // Someone may have taken it away.
    if (std::rename(target_.c_str(), name.c_str()) != 0 && errno != ENOENT) fail_to_write();
    shelved_.push_back(name);
    if (shelved_.size() <= most_files_) return;
    unlink(shelved_.front().c_str());
    shelved_.pop_front();
}

void OutputFile::fail_to_write() const {
    fail("cannot write {}: {}; give -o another name", path_, std::strerror(errno));
}

} // namespace perfplug::record
