// SPDX-License-Identifier: MIT
#include "host/output.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "common/base/file.h"
#include "common/base/text.h"
#include "host/messages.h"

namespace perfplug {
namespace {

bool is_same_file(const struct stat& output, const std::string& input) {
    struct stat status {};
    const int result = input == "-" ? fstat(STDIN_FILENO, &status) : stat(input.c_str(), &status);
    return result == 0 && status.st_dev == output.st_dev && status.st_ino == output.st_ino;
}

std::string resolved(const std::string& path) {
    const Handle<char, std::free> real(realpath(path.c_str(), nullptr));
    return real ? real.get() : path;
}

std::string folder_of(const std::string& path) {
    return path.substr(0, path.size() - base_name(path).size());
}

// The files of a --threads or --kcore recording are inputs too.
bool is_part_of_folder(const std::string& path, const std::string& input) {
    const std::string_view name = base_name(path);
    return (name == "data" || name.starts_with("data.")) &&
           folder_of(path) == resolved(input) + '/';
}

// No output is one, so this is a slip, as in `flamegraph -o app`.
bool is_elf_file(const std::string& path) {
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    char magic[SELFMAG] = {};
    return read(file.get(), magic, sizeof magic) > 0 && std::string_view(magic, SELFMAG) == ELFMAG;
}

[[noreturn]] void cannot_write(const std::string& name) {
    if (errno == EPIPE) throw Stop();
    fail("cannot write {}: {}", name, std::strerror(errno));
}

} // namespace

void Output::redirect(const std::string& path) {
    name_ = path;
    target_ = resolved(path);
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) { // a device or FIFO must not be renamed over
        file_.reset(std::fopen(path.c_str(), "we"));
        if (!file_) cannot_write(name_);
        return;
    }
    if (exists && is_elf_file(path))
        fail_usage("{} is a program or library; give -o another name", path);
    open_temporary();
    if (exists) fchmod(fileno(file_.get()), old.st_mode & ACCESSPERMS);
}

void Output::refuse_as_input(const std::string& input) const {
    struct stat old {};
    if (!has_temporary_ || stat(target_.c_str(), &old) != 0) return;
    if (is_same_file(old, input) || is_part_of_folder(target_, input))
        fail_usage("{} is an input too; give -o another name", name_);
}

void Output::open_temporary() {
    uint64_t suffix = 0;
    if (getrandom(&suffix, sizeof suffix, 0) < 0) cannot_write(name_);
    temporary_ = fmt::format("{}.perfplug-{:016x}", folder_of(target_), suffix);
    has_temporary_ = true;
    file_.reset(std::fopen(temporary_.c_str(), "w+xe"));
    if (!file_) cannot_write(name_);
}

bool Output::may_write_to_terminal() const {
    return is_handed_out_ && isatty(fileno(stream()));
}

// errno is long gone, but another write to the broken stream brings it back.
void Output::throw_write_error() const {
    std::fputc('\n', stream());
    if (std::fflush(stream()) == 0) errno = EIO;
    cannot_write(name_);
}

void Output::flush() const {
    check();
    if (std::fflush(stream()) != 0) cannot_write(name_);
}

void Output::commit() {
    flush();
    if (file_ && std::fclose(file_.release()) != 0) cannot_write(name_);
    if (has_temporary_ && std::rename(temporary_.c_str(), target_.c_str()) != 0)
        cannot_write(name_);
    has_temporary_ = false;
}

void Output::discard() noexcept {
    if (has_temporary_.exchange(false)) unlink(temporary_.c_str());
}

} // namespace perfplug
