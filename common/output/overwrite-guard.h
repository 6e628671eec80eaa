// SPDX-License-Identifier: MIT
#pragma once

#include <string>

namespace perfplug {

// Keeps -o from replacing a file that the user would miss. Each method throws a UsageError.
class OverwriteGuard {
public:
    // Guards nothing.
    OverwriteGuard() = default;
    // For the regular file at `path`, if there is one. `is_forced` is -f.
    OverwriteGuard(std::string path, bool is_forced);

    // A read-only file, a recording as perf wrote it, a perf map or a jitdump.
    void check_kind() const;
    // For `record`, which keeps what it replaces, but only once: anything but a writable recording.
    void check_is_old_recording() const;
    // A recording or operand, which not even -f gives up.
    void check_main_input(const std::string& input) const;
    void check_input(const std::string& input) const;
    // A repaired file may be replaced, but only by another recording.
    void check_replacement(const std::string& new_file) const;

private:
    void check_is_writable() const;
    bool is(const std::string& input) const;
    void refuse_unless_forced(std::string_view what) const;

    std::string path_; // empty if nothing would be replaced
    bool is_forced_ = false;
};

} // namespace perfplug
