// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/hotspot/code-cache.h"

namespace perfplug::jvm {

// One blob holds many of the JVM's routines, such as jbyte_disjoint_arraycopy. It keeps a list of
// them, which only the library's symbol table leads to.
class StubNames {
public:
    explicit StubNames(const Jvm& jvm)
        : jvm_(jvm), list_(jvm.structs.symbol("_ZN12StubCodeDesc5_listE")) {}

    // Failing that, the blob's name.
    std::string name_at(const Blob& blob, uint64_t pc);

private:
    struct Routine {
        uint64_t start = 0, end = 0;
        std::string name;
    };

    std::vector<Routine> read_routines() const;

    const Jvm& jvm_;
    uint64_t list_, newest_ = 0;
    std::vector<Routine> routines_;
};

} // namespace perfplug::jvm
