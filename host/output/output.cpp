// SPDX-License-Identifier: MIT
#include "host/output/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/file.h"
#include "common/base/text.h"
#include "host/base/messages.h"

namespace perfplug {
namespace {

// As with `-o log >>log`, where a new file would lose what the shell has kept.
bool is_appended_to_by(int descriptor, const struct stat& file) {
    return is_open_as(descriptor, file) && (fcntl(descriptor, F_GETFL) & O_APPEND);
}

[[noreturn]] void cannot_write(const std::string& name) {
    if (errno == EPIPE) throw Stop();
    fail("cannot write {}: {}", name, std::strerror(errno));
}

} // namespace

void Output::redirect(const std::string& path, bool is_forced) {
    name_ = path;
    const std::string target = end_of_links(path);
    if (const auto descriptor = descriptor_named(target)) return write_to_copy_of(*descriptor);
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) cannot_write(name_);
    if (exists && !S_ISREG(old.st_mode)) { // a device or FIFO must not be renamed over
        file_.reset(std::fopen(path.c_str(), "we"));
        if (!file_) cannot_write(name_);
        return;
    }
    guard_ = OverwriteGuard(path, is_forced);
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO})
        if (exists && is_appended_to_by(descriptor, old)) return write_to_copy_of(descriptor);
    if (!pending_.create(target)) cannot_write(name_);
    if (exists) fchmod(pending_.descriptor(), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    write_to_copy_of(pending_.descriptor());
}

void Output::write_to_copy_of(int descriptor) {
    if (descriptor == STDOUT_FILENO) return;
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0) file_.reset(fdopen(copy, pending_.is_pending() ? "w+" : "w"));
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
    if (!pending_.is_pending()) return;
    guard_.check_replacement(pending_.path());
    if (!pending_.publish()) cannot_write(name_);
}

} // namespace perfplug
