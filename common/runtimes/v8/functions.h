// SPDX-License-Identifier: MIT
// A function's name, script and bytecode, from its SharedFunctionInfo.
#pragma once

#include <deque>
#include <memory>

#include "common/runtimes/v8/heap.h"
#include "common/runtimes/v8/source-text.h"

namespace perfplug::js {

struct Script {
    Tagged self = 0, id = 0; // no other script of its thread ever has that id
    std::string file{};
    int32_t line_offset = 0;
    SourceText text{};

    uint32_t line_at(int32_t position) const {
        const int64_t line = text.line_at(position);
        return line ? std::max<int64_t>(line + line_offset, 0) : 0;
    }
};

struct Function {
    std::string name;
    std::shared_ptr<const Script> script;
    int32_t start = -1;
    Object shared; // as it was when it was read
};

// What a frame has that may lead to its function. Each may be 0, or anything else.
struct Hints {
    Tagged closure = 0, feedback = 0, bytecode = 0;
};

// All of these throw Unverified.
class Functions {
public:
    explicit Functions(Heap& heap) : heap_(heap) {}

    Function read(Tagged shared);
    // 0 for a builtin, and for a function whose bytecode has been discarded.
    Tagged bytecode_of(const Object& shared);
    // Empty for a function from a snapshot or a code cache, until V8 needs them itself.
    std::vector<PositionRow> positions_in(const Object& bytecode);

    // The SharedFunctionInfo of a frame's JSFunction. The scavenger may have put another object
    // there since the sample, so this is no more than a hint.
    std::optional<Object> shared_by(Tagged closure);
    // Bytecode doesn't point to its function, which has to be found and shown to own it.
    Tagged owner_of(const Object& bytecode, const Hints& hints);

    size_t bytes_used() const { return bytes_used_; }
    void forget_unused_scripts();

private:
    struct Scope {
        Tagged name = 0, inferred_name = 0;
        int32_t start = -1;
    };

    Scope read_scope(const Object& scope);
    std::shared_ptr<const Script> script_of(const Object& shared);
    std::optional<int32_t> start_of(const Object& shared);
    Tagged search(const Script& script, int32_t start, Tagged bytecode);

    Heap& heap_;
    HashMap<Tagged, std::shared_ptr<const Script>> scripts_;
    std::deque<std::shared_ptr<const Script>> latest_scripts_; // that a function was read from
    size_t bytes_used_ = 0;
};

} // namespace perfplug::js
