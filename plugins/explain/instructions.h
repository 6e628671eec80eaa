// SPDX-License-Identifier: MIT
// A function's instructions as text, with the names of what they call.
#pragma once

#include <map>

#include "common/disassembly/disassembly.h"
#include "plugins/explain/explained-file.h"

namespace perfplug {

class NamingDisassembler {
public:
    explicit NamingDisassembler(ExplainedFile& file);

    Disassembly of(const Function& function) const;

private:
    void name_target(InstructionText& instruction, const Function& function) const;
    std::string name_of(uint64_t address) const;

    ExplainedFile& file_;
    std::map<uint64_t, std::string_view> names_; // of functions, and of an object's imports
};

} // namespace perfplug
