// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <string>

#include "common/base/file.h"

namespace perfplug {

// A file that takes another's place only when it is complete. Until then it has no name, so that
// even a killed run leaves nothing behind; where the file system can't do that, a hidden one.
class PendingFile {
public:
    ~PendingFile() { discard(); }

    // These two set errno when they fail.
    bool create(const std::string& target);
    bool publish();
    void set_target(std::string target) { target_ = std::move(target); }
    void discard() noexcept; // safe in a signal handler

    int descriptor() const { return file_.get(); }
    bool is_pending() const { return is_pending_; }
    // Opens it for as long as it is pending.
    std::string path() const;

private:
    FileDescriptor file_;
    std::string target_, hidden_name_;
    std::atomic<bool> is_pending_ = false, has_name_ = false;
};

} // namespace perfplug
