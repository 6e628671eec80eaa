// SPDX-License-Identifier: MIT
// The tables in which libjvm.so describes its own C++ classes to debuggers.
#pragma once

#include "common/base/hash-map.h"
#include "common/runtimes/loaded-runtime.h"

namespace perfplug::jvm {

// An integer or a pointer in one of the JVM's objects.
struct Field {
    uint64_t offset = 0; // for a static one, its address
    uint64_t size = 0;   // 0 if this version lacks it

    explicit operator bool() const { return size != 0; }
    uint64_t in(Bytes object) const;
    uint64_t of(const ProcessMemory& memory, uint64_t object) const {
        return Field{0, size}.in(memory.bytes(object + offset, size));
    }
};

class VmStructs {
public:
    // Throws Unverified until the library has been relocated.
    explicit VmStructs(const LoadedRuntime& library);

    // By "Class::_member". Of several names, the first that this version has counts.
    Field find(std::initializer_list<std::string_view> names) const;
    // These throw an Error if it has none.
    Field field(std::initializer_list<std::string_view> names) const;
    uint64_t size_of(std::string_view type) const;
    uint64_t constant(std::initializer_list<std::string_view> names) const;
    // Its address in the process, or 0.
    uint64_t symbol(std::string_view name) const;

private:
    std::string_view text_at(uint64_t address) const;
    Field column(std::string_view entry, std::string_view name, uint64_t size = 8) const;
    template <class Visit>
    void for_each_row(std::string_view table, std::string_view entry, Field name, Visit visit);

    LoadedRuntime library_;
    HashMap<std::string, uint64_t> symbols_, sizes_, constants_;
    HashMap<std::string, Field> fields_;
};

} // namespace perfplug::jvm
