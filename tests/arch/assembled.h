// SPDX-License-Identifier: MIT
// Assembles and links a few functions, and repairs chains that are written as their labels.
#pragma once

#include <map>

#include "common/repair/subchain.h"
#include "tests/support/unit-test.h"

namespace perfplug::test {

// GNU binutils, and how to call them.
struct Target {
    std::string prefix;
    std::string assembler_flags, linker_flags;
    std::string preamble; // comes before each source

    Target linked(const std::string& flags) const {
        return {prefix, assembler_flags, linker_flags + " " + flags, preamble};
    }
};

// The source may use `FUNCTION name` and `END name`, which bring a symbol and CFI, and has a
// _start.
class Assembled {
public:
    Assembled(const Target& target, std::string_view source);

    // A chain is labels, leaf first, as the kernel would write it. "0" is zero, "noise" an unmapped
    // address, "[vdso]" one in a vDSO that we lack, "[jit]" one in generated code and "[uprobes]" a
    // return probe's. In the result, an inferred return address reads "(label)" and a function
    // whose call is not unique "(in name)".
    std::string repair(std::string_view chain) { return repair(chain, {}); }
    struct SampleFacts {
        std::string_view link = {}; // the register, if it was recorded beside the chain
        bool in_kernel = false, may_skid = false, at_depth_limit = false;
        bool is_probe_hit = false;
        std::optional<KernelVersion> kernel_version = {};
    };
    std::string repair(std::string_view chain, const SampleFacts& facts);

    const Subchain::Verdict& verdict() const { return verdict_; }
    uint64_t address_of(std::string_view label) const;
    const BinaryIndex& code() { return code_; }

private:
    FrameFacts entry_at(std::string_view label, bool is_return_address);
    std::string name_of(const InferredFrame& frame) const;

    ElfFile file_;
    BinaryIndex code_;
    ListedFiles files_{{&code_}, true};
    CallPaths paths_{files_};
    std::vector<ElfSymbol> labels_;
    Subchain::Verdict verdict_;
};

} // namespace perfplug::test
