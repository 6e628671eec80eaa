// SPDX-License-Identifier: MIT
// The names of a process's frames, as Ruby 3.4's own backtraces have them.
#pragma once

#include <absl/container/node_hash_map.h>

#include <chrono>

#include "common/runtimes/live-name.h"
#include "common/runtimes/ruby/ruby-classes.h"
#include "common/runtimes/ruby/ruby-iseq.h"

namespace perfplug::cruby {

constexpr std::string_view language_module = "[ruby]";

// What has been read, by process and address. All processes share one, and so its limit.
struct NameCache {
    using Time = std::chrono::steady_clock::time_point;
    using Key = std::pair<uint32_t, uint64_t>;
    using Prefix = std::shared_ptr<const std::string>;

    struct Code {
        Iseq iseq;
        Time checked{};
        Prefix prefix{}; // of a method, from its latest frame
        HashMap<uint64_t, uint32_t> lines{};
        HashMap<std::pair<Prefix, uint32_t>, SharedName> names{};
    };
    struct Method {
        Object entry{};
        Time checked{};
        Prefix prefix{};
        uint64_t iseq = 0; // 0 if it is not written in Ruby, and then it has a name
        SharedName name{};
    };

    absl::node_hash_map<Key, Code> code;
    absl::node_hash_map<Key, Method> methods;
    size_t size = 0; // roughly, in bytes
    uint32_t processes = 0;
};

// What was copied of a frame's environment.
struct Environment {
    uint64_t method = 0, outer = 0, flags = 0;
};

// These throw Unverified.
class Names {
public:
    Names(const Objects& objects, Globals& globals, NameCache& cache)
        : objects_(objects),
          globals_(globals),
          classes_(objects, globals),
          cache_(cache),
          process_(cache.processes++) {}

    // What the others return lasts until this is called again.
    void begin_stack();
    NameCache::Code& code_at(uint64_t iseq, uint64_t pc);
    // A block takes its class from its method, so ask for the outer frames first.
    SharedName of_code(NameCache::Code& code, uint64_t pc, const Environment& environment);
    SharedName of_c_function(const Environment& environment);
    // Whether the environment is that of a call of this method.
    bool is_call_of(uint64_t iseq, const Environment& environment);

private:
    NameCache::Method read_method(const Object& entry);
    const NameCache::Method& method_at(uint64_t value);
    NameCache::Prefix prefix_of(NameCache::Code& code, Environment environment);
    uint32_t line_at(NameCache::Code& code, uint64_t pc);

    const Objects& objects_;
    Globals& globals_;
    Classes classes_;
    NameCache& cache_;
    uint32_t process_;
    NameCache::Time now_;
};

} // namespace perfplug::cruby
