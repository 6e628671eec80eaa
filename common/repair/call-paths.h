// SPDX-License-Identifier: MIT
// Which calls lead from a return address in a chain to the function below it. Any thread may ask.
#pragma once

#include "common/repair/pointer-targets.h"

namespace perfplug {

struct InferredFrame {
    Site site;
    bool is_return_address = false; // else the function's entry: it has several such calls
};

// What the kernel's walk skipped.
struct SkippedCallers {
    bool is_bridged = false;           // some calls may lead across it at all
    bool is_traced = false;            // and some were followed all the way
    bool is_whole = false;             // `frames` is all of it; else more may lie below them
    std::vector<InferredFrame> frames; // outermost first
};

enum class Certainty : uint8_t { no, maybe, yes };

class CallPaths {
public:
    explicit CallPaths(const LinkMap& files) : process_(files) {}

    // The call before `return_address` entered a function that made a frame, and that got to
    // `leaf` through functions that made none. Names each of them that is the only possible one.
    // No function stands for the gate to system calls.
    const SkippedCallers& skipped_between(Site return_address, FunctionRef leaf) const;
    // Whether that call can have entered `callee` itself, perhaps through stubs and tail calls.
    Certainty enters(Site return_address, FunctionRef callee) const;
    // The same two, but null unless they have been asked before.
    const SkippedCallers* known_between(Site return_address, FunctionRef leaf) const {
        return skipped_.find(question(return_address, leaf));
    }
    const Certainty* known_to_enter(Site return_address, FunctionRef callee) const {
        return entered_.find(question(return_address, callee));
    }
    // The one call of `runner` that passes it this closure, from a function with a frame.
    const SkippedCallers& giver_of(FunctionRef closure, FunctionRef runner) const;

private:
    // A function's place in memory tells its binary too.
    using Question = std::tuple<const BinaryIndex*, uint64_t, const Function*>;
    static Question question(Site site, FunctionRef callee) {
        return {site.code, site.address, callee.function};
    }

    SkippedCallers search(Site return_address, FunctionRef leaf) const;
    Certainty follow_jumps(Site return_address, FunctionRef callee) const;

    ProcessCode process_;
    MemoMap<const Function*, PointerTargets> pointer_targets_;
    MemoMap<std::pair<const Function*, const Function*>, SkippedCallers> givers_;
    MemoMap<Question, SkippedCallers> skipped_;
    MemoMap<Question, Certainty> entered_;
};

} // namespace perfplug
