// SPDX-License-Identifier: MIT
// Where in a function its samples fell.
#pragma once

#include <map>

#include "common/profile/name-search.h"
#include "plugins/annotate/source-checksums.h"

namespace perfplug {

struct ListedLine {
    Cost cost;
    std::optional<std::string> text;
};

// The function's lines in one source file: those with samples or code, and those around them.
struct ListedFile {
    Cost cost;
    std::map<uint32_t, ListedLine> lines;
};

struct ListedInstruction {
    Cost cost;
    std::string text, file; // empty where unknown
    uint32_t line = 0;
};

// A stretch of machine code that is the function, or into which it was inlined.
struct ListedCode {
    std::string holder, module;
    const perfplug_binary* binary = nullptr;
    const char* inlined_name = nullptr; // DWARF's name for the function, if it is inlined here
    uint64_t start = 0;                 // of the holder
    FrameId some_frame = PERFPLUG_NO_FRAME;
    uint64_t frame_address = 0;
    Cost cost;
    // By address: the file's own, if there is a file. Until the code is read, a call is known by
    // its last byte.
    std::map<uint64_t, ListedInstruction> instructions;
};

struct Listing {
    std::string title;
    Cost cost;
    Cost without_line, without_address;
    std::map<std::string, ListedFile> files;
    std::vector<ListedCode> code; // hottest first
};

// Code that was inlined into the function is charged to the line that calls it, as the function's
// own.
Listing list_function(const Host& host, Tallies tallies, Subjects& subjects, const Found& function);

// Gives the file its text, with the lines between and around those with code, from the function's
// name to its brace. Or else says why not. `made_at` is when its binary or recording was, or 0.
void add_source_text(const Host& host, ListedFile& file, const std::string& path,
                     std::string_view function, const SourceChecksums& checksums, time_t made_at);

// 0 if that is unknown.
time_t changed_at(const char* path);

} // namespace perfplug
