// SPDX-License-Identifier: MIT
#include "plugins/record/output-file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "common/base/error.h"
#include "common/base/file.h"

namespace perfplug::record {
namespace {

bool is_program(const std::string& path) {
    std::string magic(SELFMAG, '\0');
    return std::ifstream(path).read(magic.data(), SELFMAG) && magic == ELFMAG;
}

bool is_stdout(const struct stat& file) {
    struct stat ours {};
    return fstat(STDOUT_FILENO, &ours) == 0 && ours.st_dev == file.st_dev &&
           ours.st_ino == file.st_ino;
}

} // namespace

OutputFile::OutputFile(const std::string& path) : path_(path) {
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    is_standard_output_ = path == "-" || (exists && !S_ISCHR(old.st_mode) && is_stdout(old));
    if (is_standard_output_)
        adopt(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    else if (const auto descriptor = descriptor_named(end_of_links(path)))
        adopt(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
    else if (exists && !S_ISREG(old.st_mode)) // a device or FIFO must not be renamed
        adopt(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
    else
        choose_target();
}

void OutputFile::choose_target() {
    if (is_program(path_)) fail_usage("{} is a program or library; give -o another name", path_);
    std::error_code problem;
    const std::filesystem::path real = std::filesystem::weakly_canonical(path_, problem);
    target_ = problem ? path_ : real.string();
    if (access(std::filesystem::absolute(target_).parent_path().c_str(), W_OK | X_OK) != 0)
        fail_to_write();
}

void OutputFile::adopt(int descriptor) {
    if (descriptor >= 0) file_.reset(fdopen(descriptor, "w"));
    if (!file_) fail_to_write();
    if (isatty(descriptor)) fail_usage("-o {} is a terminal; name a file, or use a pipe", path_);
}

// Only its owner may read it, as with perf: a recording tells where the kernel lies.
void OutputFile::create() {
    if (!is_regular()) return;
    const std::string backup = target_ + ".old";
    if (struct stat old{}; stat(target_.c_str(), &old) != 0 || old.st_size == 0)
        unlink(target_.c_str());
    else if (std::rename(target_.c_str(), backup.c_str()) != 0)
        fail("cannot keep {} as {}: {}; move it, or give -o another name", path_, backup,
             std::strerror(errno));
    adopt(open(target_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

void OutputFile::fail_to_write() const {
    fail("cannot write {}: {}; give -o another name", path_, std::strerror(errno));
}

} // namespace perfplug::record
