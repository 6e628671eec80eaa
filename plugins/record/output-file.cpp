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
    int descriptor = -1;
    if (is_standard_output_)
        descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && !S_ISREG(old.st_mode)) // a device or FIFO must not be renamed over
        descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    else
        descriptor = open_temporary();
    if (descriptor >= 0) file_.reset(fdopen(descriptor, "w"));
    if (!file_) fail_to_write();
    if (isatty(descriptor)) fail_usage("-o {} is a terminal; name a file, or use a pipe", path);
}

OutputFile::~OutputFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

// Only its owner may read it, as with perf: a recording tells where the kernel lies.
int OutputFile::open_temporary() {
    if (is_program(path_)) fail_usage("{} is a program or library; give -o another name", path_);
    std::error_code problem;
    target_ = std::filesystem::weakly_canonical(path_, problem);
    if (problem) target_ = path_;
    std::string name = std::filesystem::path(target_).replace_filename(".perfplug-XXXXXX");
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor >= 0) temporary_ = name;
    return descriptor;
}

void OutputFile::take_name() {
    if (temporary_.empty()) return;
    const std::string backup = target_ + ".old";
    if (struct stat old{}; stat(target_.c_str(), &old) == 0 && old.st_size > 0)
        if (std::rename(target_.c_str(), backup.c_str()) != 0)
            fail("cannot keep {} as {}: {}; move it, or give -o another name", path_, backup,
                 std::strerror(errno));
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to_write();
    temporary_.clear();
}

void OutputFile::fail_to_write() const {
    fail("cannot write {}: {}; give -o another name", path_, std::strerror(errno));
}

} // namespace perfplug::record
