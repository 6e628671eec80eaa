// SPDX-License-Identifier: MIT
// What `perfplug bpf` reports, before it becomes text or JSON. It points into the programs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugins/bpf/catalog.h"

namespace perfplug::bpf {

// Samples taken in some code, and those with it anywhere in their stack.
struct Count {
    uint64_t self = 0, total = 0;

    Count& operator+=(Count other) {
        self += other.self;
        total += other.total;
        return *this;
    }
};

struct ListedFunction {
    std::string name;
    uint64_t address = 0;
    uint32_t size = 0;
    const Subprogram* details = nullptr;
    std::map<uint64_t, Count> by_address;

    Count count() const;
    const SourceLine* line_at(uint64_t at) const {
        return details ? details->line_at(at) : nullptr;
    }
};

// A program, or a trampoline, which has no id.
struct ListedProgram {
    uint32_t id = 0;
    std::string name;
    const Program* details = nullptr;
    std::vector<ListedFunction> functions;
    Count count;

    uint64_t size() const;
};

struct ProgramLine {
    const ListedFunction* function;
    const SourceLine* source; // null for all of the function that has no line
    Count count;
};

struct ProgramListing {
    bool is_live = false;
    uint16_t machine = 0;
    std::endian order = std::endian::native;
    const char* event = nullptr;
    uint64_t samples = 0, samples_in_bpf = 0;
    std::vector<ListedProgram> programs; // the most sampled first
};

ListedProgram list_program(const Program& program);

ProgramListing list_recording(const Host& host, Catalog& catalog, const perfplug_profile& profile);

// Keeps only the programs or functions of that name, or the program of that id.
void narrow_to(ProgramListing& listing, std::string_view name);

// The lines that have samples, the hottest first.
std::vector<ProgramLine> hot_lines(const ListedProgram& program);
// Each line once, by function, file and number.
std::vector<ProgramLine> all_lines(const ListedProgram& program);

struct ProgramInstruction {
    uint64_t address;
    Bytes bytes;
    std::string text; // empty where nothing disassembles it
    const SourceLine* source;
    Count count;
};

// None if the function's code is not known.
std::vector<ProgramInstruction> instructions_of(const ListedFunction& function,
                                                const ProgramListing& listing);

void print_text(const Host& host, const ProgramListing& listing);
void print_annotated_text(const Host& host, const ProgramListing& listing);
void print_json(const Host& host, const ProgramListing& listing, bool with_instructions);

} // namespace perfplug::bpf
