// SPDX-License-Identifier: MIT
// A runtime's own table of a file's functions, which survives stripping.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "common/machine/frame-shape.h"

namespace perfplug {

// What a function means for the stack that it is on.
enum class FunctionRole : uint8_t {
    ordinary,
    root,           // it starts a thread or a coroutine
    clones,         // it returns to its caller, and what follows its return runs in a new thread
    leaves_stack,   // it gives up its caller's stack for good, and starts another
    switches_stack, // it runs its callees on another stack
    injected,       // a signal handler faked a call to it, from any instruction
};

struct TabledFunction {
    std::string_view name; // ends in a NUL
    uint64_t start = 0, end = 0;
    bool is_method = false; // it can be called through a pointer that no code or data holds
};

struct TabledSource {
    std::string_view function, file; // both end in a NUL
    uint32_t line = 0;
};

// Damaged parts read as unknown.
class FunctionTable {
public:
    FunctionTable() = default;
    FunctionTable(const FunctionTable&) = delete;
    virtual ~FunctionTable() = default;

    // By address.
    const std::vector<TabledFunction>& functions() const { return functions_; }
    const TabledFunction* function_at(uint64_t address) const {
        const auto next = std::ranges::upper_bound(functions_, address, {}, &TabledFunction::start);
        return next != functions_.begin() && address < next[-1].end ? &next[-1] : nullptr;
    }
    virtual FunctionRole role_at(uint64_t address) const = 0;
    // As it is at any call with the stack as deep as it is here. Empty where only the instructions
    // can tell, as in assembly.
    virtual std::optional<FrameShape> shape_at(uint64_t address) const = 0;
    // Innermost first; all but the last were inlined, and each later one has the line of the call.
    virtual std::vector<TabledSource> source_at(uint64_t address) const = 0;
    // It has some, in a place or a form that we don't know.
    bool lacks_inlined_calls() const { return lacks_inlined_calls_; }

protected:
    std::vector<TabledFunction> functions_;
    bool lacks_inlined_calls_ = false;
};

} // namespace perfplug
