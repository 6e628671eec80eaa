// SPDX-License-Identifier: MIT
// The instructions of a function that a JIT has told of. It may do so before the code is there, or
// from memory that it has freed, so they count only where they can be what ran.
#pragma once

#include "common/analysis/body.h"
#include "common/machine/arch.h"

namespace perfplug {

// False if the instructions refute that a thread was there.
bool can_have_run(const Body& body, uint64_t address, bool is_return_address);

// One that is in no file.
class GeneratedFunction {
public:
    GeneratedFunction(const Arch& arch, const Text& text);

    size_t instruction_count() const { return body_.instructions().size(); }
    // Nothing if it can't have run there.
    std::optional<FrameShape> shape_at(uint64_t address, bool is_return_address) const;

private:
    Body body_;
    std::vector<FrameShape> shapes_; // empty if it makes no sense as a function
};

} // namespace perfplug
