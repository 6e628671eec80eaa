// SPDX-License-Identifier: MIT
#pragma once

#include <cstdio>
#include <string>

#include "common/base/handle.h"

namespace perfplug::record {

// Where the recording goes. Unlike other commands' results it is of use unfinished, so it takes its
// name as soon as perf runs.
class OutputFile {
public:
    // "-" is standard output. Throws an Error if the file can't be made; an earlier one stays.
    explicit OutputFile(const std::string& path);
    OutputFile(const OutputFile&) = delete;
    ~OutputFile();

    FILE* stream() const { return file_.get(); }
    bool is_standard_output() const { return is_standard_output_; }
    bool is_regular() const { return !target_.empty(); }

    // An earlier file becomes NAME.old.
    void take_name();

private:
    static void close_file(FILE* file) { std::fclose(file); }

    int open_temporary();
    [[noreturn]] void fail_to_write() const;

    std::string path_, target_, temporary_;
    Handle<FILE, close_file> file_;
    bool is_standard_output_ = false;
};

} // namespace perfplug::record
