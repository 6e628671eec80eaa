// SPDX-License-Identifier: MIT
// Ruby's objects in the process. The collector frees and moves them, so each is checked for its
// type.
#pragma once

#include "common/runtimes/process-memory.h"
#include "common/runtimes/ruby/ruby-layout.h"

namespace perfplug::cruby {

// The low bits of an object's flags. An imemo, which only the VM sees, has a second type above
// them.
enum class Type : uint16_t {
    class_object = 0x02,
    module = 0x03,
    string = 0x05,
    array = 0x07,
    special_variables = 0x201a,
    method_entry = 0x601a,
    iseq = 0x701a,
};

// The first words of an object, which is never smaller than this.
struct Object {
    uint64_t address = 0;
    std::array<uint64_t, 5> words{};

    uint64_t flags() const { return words[0]; }
    uint64_t at(uint32_t offset) const { return words.at(offset / sizeof(uint64_t)); }
    bool is(Type type) const;
};

// These throw Unverified.
class Objects {
public:
    Objects(const ProcessMemory& memory, const Layout& layout) : memory(memory), layout(layout) {}

    // It has no type if the value is no pointer, as nil isn't.
    Object object(uint64_t value) const;
    Object object(uint64_t value, Type type) const;
    std::string text(const Object& string) const;
    std::string text(uint64_t string) const { return text(object(string)); }
    uint64_t element(const Object& array, uint64_t index) const;

    const ProcessMemory& memory;
    const Layout& layout;
};

} // namespace perfplug::cruby
