// SPDX-License-Identifier: MIT
#include "common/output/pending-file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/base/error.h"

namespace perfplug {

bool PendingFile::create(const std::string& target) {
    uint64_t suffix = 0;
    if (getrandom(&suffix, sizeof suffix, 0) < 0) return false;
    const std::filesystem::path folder = std::filesystem::absolute(target).parent_path();
    target_ = target;
    hidden_name_ = folder / fmt::format(".perfplug-{:016x}", suffix);
    file_ = FileDescriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
    // NFS has no O_TMPFILE, and without /proc such a file can't be given a name.
    if (!file_ || access(path().c_str(), F_OK) != 0) {
        has_name_ = true;
        file_ =
            FileDescriptor(open(hidden_name_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    }
    is_pending_ = bool(file_);
    return is_pending_;
}

std::string PendingFile::path() const {
    return has_name_ ? hidden_name_ : path_of_descriptor(file_.get());
}

// A link can't replace a file, so it takes a rename too.
bool PendingFile::publish() {
    const std::string source = path();
    if (!has_name_.exchange(true) &&
        linkat(AT_FDCWD, source.c_str(), AT_FDCWD, hidden_name_.c_str(), AT_SYMLINK_FOLLOW) != 0)
        return false;
    if (std::rename(hidden_name_.c_str(), target_.c_str()) != 0) return false;
    is_pending_ = has_name_ = false;
    return true;
}

void PendingFile::discard() noexcept {
    is_pending_ = false;
    if (has_name_.exchange(false)) unlink(hidden_name_.c_str());
}

} // namespace perfplug
