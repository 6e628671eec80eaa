// SPDX-License-Identifier: MIT
#pragma once

#include <cstdio>
#include <string>

#include "common/base/file.h"
#include "common/output/overwrite-guard.h"
#include "common/output/pending-file.h"

namespace perfplug {

// Standard output, or a file that appears only at commit(), so that a failed run loses nothing.
class Output {
public:
    void redirect(const std::string& path, bool is_forced);
    const OverwriteGuard& guard() const { return guard_; }

    FILE* stream() const { return file_ ? file_.get() : stdout; }
    // For a plugin that is about to write.
    FILE* hand_out() {
        is_handed_out_ = true;
        return stream();
    }
    bool may_write_to_terminal() const;

    void check() const {
        if (ferror_unlocked(stream())) [[unlikely]]
            throw_write_error();
    }
    void flush() const;
    void commit();
    void discard() noexcept { pending_.discard(); } // safe in a signal handler

private:
    void write_to_copy_of(int descriptor);
    [[noreturn]] void throw_write_error() const;

    OverwriteGuard guard_;
    PendingFile pending_;
    OwnedFile file_;
    std::string name_ = "standard output";
    bool is_handed_out_ = false;
};

} // namespace perfplug
