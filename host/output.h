// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <cstdio>
#include <string>

#include "common/base/handle.h"

namespace perfplug {

// Standard output, or a temporary file that commit() renames, so that a failed run loses nothing.
class Output {
public:
    ~Output() { discard(); }

    void redirect(const std::string& path);
    // Throws if commit() would replace this file.
    void refuse_as_input(const std::string& input) const;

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
    void discard() noexcept; // safe in a signal handler

private:
    static void close_file(FILE* file) { std::fclose(file); }

    void open_temporary();
    [[noreturn]] void throw_write_error() const;

    Handle<FILE, close_file> file_;
    std::string name_ = "standard output", target_, temporary_;
    bool is_handed_out_ = false;
    std::atomic<bool> has_temporary_ = false;
};

} // namespace perfplug
