// SPDX-License-Identifier: MIT
// The other runs of perfplug that work for `top`.
#pragma once

#include "common/process/child-process.h"

namespace perfplug::top {

// `perfplug record`, and below it the user's command. They are in our process group, so the
// terminal's signals and job control reach them as they would without us.
class Recorder {
public:
    // It writes its messages and the command's output to our standard error. With `keeps_keys`, the
    // command can't read from our terminal.
    Recorder(const std::vector<std::string>& words, bool keeps_keys);
    ~Recorder();

    int stream() const { return pipe_.reader.get(); }
    ChildProcess& process() { return process_; }
    // False if it has given up instead.
    bool wait_for_start() const;
    void wait_for_end();

private:
    Pipe pipe_;
    ChildProcess process_;
};

// `perfplug repair`, which makes a file of a stream, and stores the names of its code there. That
// may take seconds, and much memory for a while.
class Saver {
public:
    Saver(const FileDescriptor& stream, std::string path, bool is_forced);

    const std::string& path() const { return path_; }
    bool has_ended() { return process_.has_ended(); }
    // Waits, and throws an Error if there is no file.
    void finish();

private:
    std::string path_;
    FileDescriptor messages_ = file_in_memory();
    ChildProcess process_;
};

// In the working folder, by the time of day, and not yet taken.
std::string new_recording_name();

} // namespace perfplug::top
