// SPDX-License-Identifier: MIT
// Names that were read from running processes, by `record` or before a recording was stored.
#pragma once

#include "common/base/bytes.h"
#include "host/process/modules.h"

namespace perfplug {

class LiveNames {
public:
    static constexpr uint32_t none = UINT32_MAX;
    // Of functions in one name. Compilers stop inlining far sooner.
    static constexpr uint32_t deepest = 256;

    LiveNames(Memory& memory, Modules& modules) : arena_(memory), modules_(modules) {}

    // The same id for the same arguments.
    uint32_t add(const char* module, int kind, const perfplug_symbol& innermost);
    size_t size() const { return names_.size(); }
    Location location_of(uint32_t id) const { return {names_[id]->module, id}; }
    // It lasts as long as this does.
    const perfplug_symbol& symbol(uint32_t id) const { return names_[id]->symbol; }
    const perfplug_symbol& outermost(uint32_t id) const;
    // Like perf without inlined frames: the outermost name with the innermost line.
    const perfplug_symbol& without_inlines(uint32_t id) const { return *names_[id]->flat; }

    void start_recording();
    // Takes in a record that defines a name or a text. Throws OutOfBounds if it is too short.
    void read(Bytes record, std::endian order);
    // The id for a number in the recording. Where its definition was lost, that of a nameless one.
    uint32_t stored(uint32_t number);

private:
    struct Name {
        perfplug_symbol symbol;
        const perfplug_symbol* flat;
        Module* module;
        uint32_t depth;
    };
    // Texts count by their addresses, since each is kept once.
    using Key = std::tuple<Module*, const char*, const char*, uint32_t, uint64_t, uint32_t>;

    const char* intern(const char* text);
    Module& module_for(const char* name, int kind);
    uint32_t add_function(Module& module, const perfplug_symbol& function, uint32_t inlined_into);

    Arena arena_;
    Modules& modules_;
    HashSet<std::string_view> texts_;
    HashMap<std::pair<const char*, int>, Module*> modules_by_name_;
    HashMap<Key, uint32_t> ids_;
    std::vector<const Name*> names_;
    HashMap<uint32_t, const char*> stored_texts_; // this and the next: by number
    HashMap<uint32_t, uint32_t> stored_names_;
};

} // namespace perfplug
