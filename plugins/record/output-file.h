// SPDX-License-Identifier: MIT
#pragma once

#include <cstdio>
#include <string>

#include "common/base/handle.h"

namespace perfplug::record {

// Where the recording goes. Unlike other commands' results it is of use unfinished, so it is
// written under its own name.
class OutputFile {
public:
    // "-" is standard output. Throws an Error if the file couldn't be made, and changes nothing.
    explicit OutputFile(const std::string& path);

    bool is_standard_output() const { return is_standard_output_; }
    bool is_regular() const { return !target_.empty(); }

    // An earlier file becomes NAME.old.
    void create();
    FILE* stream() const { return file_.get(); }

private:
    static void close_file(FILE* file) { std::fclose(file); }

    void choose_target();
    void adopt(int descriptor);
    [[noreturn]] void fail_to_write() const;

    std::string path_, target_; // as given, and with links followed
    Handle<FILE, close_file> file_;
    bool is_standard_output_ = false;
};

} // namespace perfplug::record
