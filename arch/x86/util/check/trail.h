// SPDX-License-Identifier: MIT
// The instructions that the walk of one function has passed, and how it came to each.
#pragma once

#include "arch/x86/util/check/path-state.h"
#include "common/base/hash-map.h"
#include "common/check/outcome.h"

namespace perfplug::x86::validator {

using StepId = uint32_t;
constexpr StepId no_step = 0;

struct TrailStep {
    uint64_t address = 0;
    StepId previous = no_step;
    StepId after_call = no_step; // set if the only way here was for that call to return
    StackSketch sketch;
    uint16_t writes = 0; // as in Form
    uint8_t length = 0, visits = 0;
};

class Trail {
public:
    void start(const check::CheckedFunction& root) {
        start_ = root.start;
        inside_.assign(root.end - root.start, no_step);
        outside_.clear();
        steps_.resize(1);
    }

    // The latest step at an address, or no_step.
    StepId find(uint64_t address) const {
        if (address - start_ < inside_.size()) return inside_[address - start_];
        const auto found = outside_.find(address);
        return found == outside_.end() ? no_step : found->second;
    }
    StepId add(const TrailStep& step) {
        const uint64_t offset = step.address - start_;
        const auto id = StepId(steps_.size());
        (offset < inside_.size() ? inside_[offset] : outside_[step.address]) = id;
        steps_.push_back(step);
        return id;
    }
    const TrailStep& operator[](StepId id) const { return steps_[id]; }

    // Puts the last instructions up to a step in the violation.
    void trace(StepId last, check::Violation& violation) const {
        constexpr size_t max_listed = 200;
        for (StepId id = last; id != no_step; id = steps_[id].previous) {
            if (violation.path.size() < max_listed)
                violation.path.push_back(steps_[id].address);
            else
                ++violation.omitted_steps;
        }
        std::ranges::reverse(violation.path);
    }

private:
    uint64_t start_ = 0;
    std::vector<StepId> inside_;
    HashMap<uint64_t, StepId> outside_;
    std::vector<TrailStep> steps_;
};

} // namespace perfplug::x86::validator
