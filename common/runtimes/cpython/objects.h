// SPDX-License-Identifier: MIT
// Reads Python's objects, each only once its type has been verified.
#pragma once

#include "common/runtimes/cpython/layout.h"
#include "common/runtimes/cpython/line-table.h"
#include "common/runtimes/process-memory.h"

namespace perfplug::python {

// A code object's address is used again once it has died, so what it holds tells it apart too.
struct CodeIdentity {
    uint64_t address = 0, hash_of_name = 0, file = 0;

    bool operator==(const CodeIdentity&) const = default;
    template <class Hash>
    friend Hash AbslHashValue(Hash hash, const CodeIdentity& code) {
        return Hash::combine(std::move(hash), code.address, code.hash_of_name, code.file);
    }
};

struct CodeObject {
    std::string name, file;
    uint64_t instructions = 0, size = 0; // their address, and how many bytes they take
    uint32_t first_line = 0;
    LineTable lines;
    bool is_bookkeeping = false; // the interpreter's own, which no traceback shows
};

class Objects {
public:
    Objects(const Layout& layout, const ProcessMemory& memory) : layout_(layout), memory_(memory) {}

    CodeObject code(const CodeIdentity& identity);
    // Where the threads' own copies of its instructions start.
    std::vector<uint64_t> instruction_copies(uint64_t code) const;

private:
    // Known by their names, since a program that embeds Python may have moved them into itself.
    struct Type {
        std::string_view name;
        uint64_t address = 0;
    };
    struct Text {
        std::string utf8;
        uint64_t hash = 0;
    };

    std::vector<uint8_t> object(uint64_t address, size_t size, Type& type);
    uint64_t size_of_bytes(uint64_t address);
    Text text(uint64_t address);

    const Layout& layout_;
    const ProcessMemory& memory_;
    Type code_type_{"code"}, text_type_{"str"}, bytes_type_{"bytes"};
};

} // namespace perfplug::python
