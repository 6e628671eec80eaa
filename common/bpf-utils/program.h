// SPDX-License-Identifier: MIT
// A program's info and BTF, joined into functions and source lines.
#pragma once

#include <string>
#include <vector>

#include "common/bpf-utils/btf.h"
#include "common/bpf-utils/prog-info.h"

namespace perfplug::bpf {

// Holds from its address to the next line's. `number` is 0 for code that belongs to no line.
struct SourceLine {
    uint64_t address = 0;
    const char* file = "";
    const char* text = "";
    uint32_t number = 0;
};

// The main function or a subprogram, as JITed.
struct Subprogram {
    const char* name = ""; // empty without BTF
    uint64_t address = 0;
    uint32_t size = 0;
    Bytes tag;                         // empty if absent
    Bytes code;                        // empty if the kernel withheld it
    std::span<const SourceLine> lines; // by address

    bool contains(uint64_t at) const { return at - address < size; }
    // Null where no line is known.
    const SourceLine* line_at(uint64_t at) const;
};

class Program {
public:
    Program(ProgInfo info, Btf btf);
    Program(Program&&) = default; // functions point into it, so it can't be copied

    const bpf_prog_info& info() const { return info_.info(); }
    // The main function's, if BTF has it: the kernel cuts its own copy at 15 bytes.
    std::string_view name() const;
    std::string type_name() const;
    std::string tag() const; // in hex
    std::vector<uint32_t> map_ids() const;

    std::span<const Subprogram> functions() const { return functions_; } // the main one first
    const Subprogram* function_starting_at(uint64_t address) const;

private:
    void read_lines();
    void read_functions();

    ProgInfo info_;
    Btf btf_;
    std::vector<SourceLine> lines_;
    std::vector<Subprogram> functions_;
};

} // namespace perfplug::bpf
