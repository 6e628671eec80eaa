// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdio>
#include <deque>
#include <mutex>
#include <string>

#include "common/base/file.h"
#include "common/output/pending-file.h"
#include "plugins/record/request.h"

namespace perfplug::record {

// Where the recording goes. Unlike other commands' results it is of use unfinished, so it gets its
// name as soon as it has begun. It is locked for as long as it is written.
class OutputFile {
public:
    // Throws an Error if the file couldn't or shouldn't be made, and changes nothing.
    OutputFile(const Host& host, const Request& request);

    const std::string& path() const { return path_; }
    bool is_standard_output() const { return is_standard_output_; }
    bool is_regular() const { return !target_.empty(); }

    // Makes the file, as yet without a name. Throws an Error if another run is writing to that.
    void claim();
    FILE* stream() const { return file_.get(); }
    // Gives it its own name. An earlier file becomes NAME.old.
    void publish();
    // For --switch-output, once the file is complete: puts the time in its name, as perf does, and
    // removes the oldest of this run's past the limit.
    void shelve();
    const std::string& latest_shelved() const { return shelved_.back(); }
    // Leaves nothing behind of a file that was never published.
    void discard() { pending_.discard(); }

private:
    void choose_target(const Host& host, const Request& request);
    void adopt(int descriptor);
    void check_it_can_be_replaced(const std::string& path) const;
    [[noreturn]] void fail_to_write() const;

    std::string path_, target_; // as given, and with links followed
    size_t most_files_;
    std::deque<std::string> shelved_;
    std::mutex naming_; // the first file is published by another thread
    PendingFile pending_;
    FileDescriptor locked_folder_; // from claim() until publish()
    std::array<char, 32 << 10> buffer_;
    OwnedFile file_;
    bool is_standard_output_ = false;
};

} // namespace perfplug::record
