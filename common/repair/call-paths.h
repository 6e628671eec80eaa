// SPDX-License-Identifier: MIT
// Which calls lead from a return address in a chain to the function below it.
#pragma once

#include <memory>

#include "common/repair/pointer-targets.h"

namespace perfplug {

// An address in a binary.
struct Site {
    BinaryIndex* code = nullptr;
    uint64_t address = 0;

    auto operator<=>(const Site&) const = default;
};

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
    explicit CallPaths(std::function<ProcessCode::Files()> load) : process_(std::move(load)) {}

    // The call before `return_address` entered a function that made a frame, and that got to
    // `leaf` through functions that made none. Names each of them that is the only possible one.
    // No routine stands for the gate to system calls.
    const SkippedCallers& gap(Site return_address, FunctionRef leaf);

    // Whether that call can have entered `routine` itself, perhaps through stubs and tail calls.
    Certainty enters(Site return_address, FunctionRef routine);

    // The one call of `runner` that passes it this closure, from a function with a frame.
    const SkippedCallers& giver_of(FunctionRef closure, FunctionRef runner);

private:
    ProcessCode process_;
    std::map<FunctionRef, PointerTargets> pointer_targets_;
    std::map<std::pair<FunctionRef, FunctionRef>, SkippedCallers> givers_;
    // A function's place in memory tells its binary too.
    using Question = std::tuple<const BinaryIndex*, uint64_t, const Function*>;
    HashMap<Question, std::unique_ptr<SkippedCallers>> gaps_;
    HashMap<Question, Certainty> entered_;
};

} // namespace perfplug
