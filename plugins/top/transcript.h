// SPDX-License-Identifier: MIT
#pragma once

#include "common/process/child-process.h"

namespace perfplug::top {

// While one lives, it is our standard error, and so that of the recorder and its command, whose
// output would wreck the screen. It keeps the end of what they write.
class Transcript {
public:
    Transcript();
    Transcript(const Transcript&) = delete;
    ~Transcript();

    int descriptor() const { return reader_.get(); }
    // Takes what has come. False if that is nothing.
    bool read();
    // The latest, oldest first, as a terminal would have left them but for the colours.
    std::vector<std::string> last_lines(size_t count) const;
    // Prints what it has kept, and from now on all as it comes.
    void release();

private:
    FileDescriptor terminal_, reader_;
    std::string text_;
    bool has_dropped_ = false, is_released_ = false;
};

} // namespace perfplug::top
