// SPDX-License-Identifier: MIT
// The names of PHP's frames: Shop::render, array_map, {closure:12}, {main}, {include}, {eval}.
#pragma once

#include "common/base/hash-map.h"
#include "common/runtimes/live-name.h"
#include "common/runtimes/php/php-layout.h"
#include "common/runtimes/process-memory.h"

namespace perfplug::zend {

constexpr std::string_view language_module = "[php]";

// What is copied of a frame, in the order of the list's words. A closure may be freed at once, and
// without opcache all code is after each request. So a function goes by what it is, too.
struct Frame {
    uint64_t address, function, call_info;
    uint32_t line, opcode_and_types;
    uint64_t file_hash, lines; // whatever lies there, if the function is internal
};

struct Function {
    bool is_internal = false;
    std::string name{}, file{}; // the bottom of a fiber has no name
    uint32_t first_line = 0, last_line = 0;
    uint64_t opcodes = 0, opcodes_end = 0;
    HashMap<uint32_t, SharedName> names{}; // by line

    bool has_line(uint32_t line) const { return line >= first_line && line <= last_line; }
    bool has_opline(uint64_t opline) const { return opline >= opcodes && opline < opcodes_end; }
};

// All processes share one, and so its limit. Forked workers also share its entries.
struct FunctionCache {
    HashMap<std::array<uint64_t, 4>, Function> functions;
    size_t size = 0; // roughly, in bytes
};

class Functions {
public:
    Functions(const ProcessMemory& memory, uint64_t bias, const Layout& layout,
              FunctionCache& cache)
        : memory_(memory), bias_(bias), layout_(layout), cache_(cache) {}

    // It lasts until the next call. Throws Unverified.
    Function& of(const Frame& frame);
    // A line outside the function counts as unknown.
    SharedName name_of(Function& function, uint32_t line);

private:
    struct Text {
        std::string text;
        uint64_t hash;
    };

    Text string_at(uint64_t address) const;
    std::string name_in(Bytes bytes, const Frame& frame) const;

    const ProcessMemory& memory_;
    uint64_t bias_;
    const Layout& layout_;
    FunctionCache& cache_;
    Function passing_; // one that can't be told from the next at its address
};

} // namespace perfplug::zend
