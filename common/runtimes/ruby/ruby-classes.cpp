// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/ruby-classes.h"

namespace perfplug::cruby {
namespace {

constexpr uint64_t most_class_variables = 4096;

bool is_module(const Object& object) {
    return object.is(Type::class_object) || object.is(Type::module);
}

} // namespace

// Ruby 3.2's rb_shape_t. Each adds a variable to those of its parent.
struct Classes::Shape {
    static constexpr uint8_t adds_variable = 1;
    static constexpr uint32_t no_parent = UINT32_MAX;

    uint64_t edges, variable;
    uint32_t variable_count, capacity;
    uint8_t type;
    uint32_t parent;
};

bool Classes::has_name(uint64_t id, std::string_view name) try {
    if (const auto known = ids_.find(name); known != ids_.end()) return known->second == id;
    if (globals_.name_of(id) != name) return false;
    ids_[name] = id;
    return true;
} catch (const Unverified&) {
    return false; // some IDs have no text
}

// RClass.ptr->iv_tbl is an st_table.
uint64_t Classes::variable_in_table(const Object& module, std::string_view name) {
    struct Table {
        uint64_t head[4], first, end, entries;
    };
    struct Entry {
        uint64_t hash, key, value;
    };
    constexpr uint64_t deleted = UINT64_MAX;
    const ProcessMemory& memory = objects_.memory;
    const uint64_t address = memory.word(module.at(24) + 8);
    if (!address) return 0;
    const auto table = memory.read<Table>(address);
    verify(table.end - table.first <= most_class_variables, "a class has a likely size");
    for (uint64_t i = table.first; i != table.end; ++i) {
        const auto entry = memory.read<Entry>(table.entries + i * sizeof(Entry));
        if (entry.hash != deleted && has_name(entry.key, name)) return entry.value;
    }
    return 0;
}

// The VM's pointers to the list and to its root, which is the first, are next to each other. They
// come after locks, whose size depends on the machine.
uint64_t Classes::shapes() {
    if (shapes_) return shapes_;
    const auto words = objects_.memory.read<std::array<uint64_t, 128>>(globals_.vm());
    for (size_t i = 1; i < words.size(); ++i) {
        Shape root{};
        if (words[i] == words[i - 1] &&
            objects_.memory.read_some(words[i], {reinterpret_cast<uint8_t*>(&root), sizeof root}) &&
            root.parent == Shape::no_parent && !root.variable && !root.variable_count)
            return shapes_ = words[i];
    }
    throw Unverified("Ruby has shapes");
}

uint64_t Classes::variable_by_shape(const Object& module, std::string_view name) {
    const ProcessMemory& memory = objects_.memory;
    uint32_t id = module.flags() >> 32;
    for (uint64_t steps = 0; id != Shape::no_parent; ++steps) {
        verify(steps < most_class_variables, "a class has a likely size");
        const auto shape = memory.read<Shape>(shapes() + id * sizeof(Shape));
        if (shape.type == Shape::adds_variable && has_name(shape.variable, name))
            return memory.word(module.at(32) + (shape.variable_count - 1) * sizeof(uint64_t));
        id = shape.parent;
    }
    return 0;
}

uint64_t Classes::member(const Object& module, uint32_t offset, std::string_view variable) {
    switch (objects_.layout.class_variables) {
    case ClassVariables::in_table: return variable_in_table(module, variable);
    case ClassVariables::by_shape: return variable_by_shape(module, variable);
    default: return objects_.memory.word(module.address + offset);
    }
}

std::string Classes::path_of(const Object& module) {
    const Object path =
        objects_.object(member(module, objects_.layout.class_path, "__classpath__"));
    std::string text = path.is(Type::string) ? objects_.text(path) : "";
    return text.starts_with('#') ? "" : text; // "#<Module:0x7f3a...>::Inner"
}

std::string Classes::prefix_of(uint64_t owner) {
    Object module = objects_.object(owner);
    verify(is_module(module), "a method has a class");
    const bool is_singleton =
        module.is(Type::class_object) && module.flags() & objects_.layout.singleton_flag;
    if (is_singleton)
        module = objects_.object(member(module, objects_.layout.attached_object, "__attached__"));
    const std::string path = is_module(module) ? path_of(module) : "";
    return path.empty() ? path : path + (is_singleton ? '.' : '#');
}

} // namespace perfplug::cruby
