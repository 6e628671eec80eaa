// SPDX-License-Identifier: MIT
// What an architecture's check says of each function, and how that becomes a FileReport.
#pragma once

#include <functional>

#include "common/check/functions.h"

namespace perfplug::check {

struct Violation {
    Fault fault = Fault::no_frame;
    uint64_t address = 0;
    std::string detail;
    bool is_unprepared = false;        // a call for which the stack wasn't even aligned
    bool follows_tracing_call = false; // of __fentry__ or mcount
    std::vector<uint64_t> path{};      // the instructions that lead here, if the job wants them
    size_t omitted_steps = 0;
};

struct FunctionOutcome {
    bool calls = false;
    Doubt doubt = Doubt::none;
    uint64_t doubt_address = 0;
    std::vector<Violation> violations;

    bool has(Fault fault) const {
        return std::ranges::count(violations, fault, &Violation::fault) != 0;
    }
    // A function keeps only its first doubt.
    void add_doubt(Doubt reason, uint64_t address) {
        if (doubt != Doubt::none) return;
        doubt = reason;
        doubt_address = address;
    }
};

struct FileOutcome {
    std::vector<FunctionOutcome> outcomes; // one for each function
    std::vector<uint64_t> stray_code; // places outside all functions that hold more than padding
    std::string_view kernel_flag;     // the option that gives a kernel frame pointers
    std::function<std::string(uint64_t address)> disassemble;
};

CodePosition position_of(uint64_t address, const Image& image, const CheckedFunctions& functions);

// The name of what is at an address, for a disassembly; empty if it has none.
std::string label_of(uint64_t address, const Image& image, const CheckedFunctions& functions);

// Fills in the job's report.
void conclude(CheckJob& job, Image& image, const CheckedFunctions& functions,
              const FileOutcome& results);

} // namespace perfplug::check
