// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"
#include "common/runtimes/ruby/ruby-globals.h"

namespace perfplug::cruby {

// The names of classes and modules. These throw Unverified.
class Classes {
public:
    Classes(const Objects& objects, Globals& globals) : objects_(objects), globals_(globals) {}

    // What goes before the name of a method that it owns: "Shop#", or "Shop." if it is Shop's
    // singleton class. As in Ruby's own backtraces, that is empty for a class without a name.
    std::string prefix_of(uint64_t owner);

private:
    struct Shape;

    std::string path_of(const Object& module);
    uint64_t member(const Object& module, uint32_t offset, std::string_view variable);
    uint64_t variable_in_table(const Object& module, std::string_view name);
    uint64_t variable_by_shape(const Object& module, std::string_view name);
    uint64_t shapes();
    bool has_name(uint64_t id, std::string_view name);

    const Objects& objects_;
    Globals& globals_;
    uint64_t shapes_ = 0;
    HashMap<std::string_view, uint64_t> ids_; // of those variables
};

} // namespace perfplug::cruby
