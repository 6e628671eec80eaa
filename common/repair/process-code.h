// SPDX-License-Identifier: MIT
// The binaries of an address space, and who calls whom across them.
#pragma once

#include "common/index/link-map.h"

namespace perfplug {

// An address in a binary.
struct Site {
    const BinaryIndex* code = nullptr;
    uint64_t address = 0;

    auto operator<=>(const Site&) const = default;
};

// A function, with its binary.
struct FunctionRef {
    const BinaryIndex* code = nullptr;
    const Function* function = nullptr;

    explicit operator bool() const { return function; }
    auto operator<=>(const FunctionRef&) const = default;
};

class ProcessCode {
public:
    explicit ProcessCode(const LinkMap& files) : files_(files) {}

    struct Targets {
        absl::InlinedVector<FunctionRef, 2> functions;
        bool by_pointer = false;   // any function whose address is taken
        bool is_elsewhere = false; // in a binary that we lack
        bool is_unread = false; // in code that belongs to no known function, or in too many files
    };
    Targets targets(const BinaryIndex& from, const Exit& exit) const;

    // Those that name it in a call or jump, or may: their exits() have the last word. Nothing if
    // code that can't be searched may do so too.
    std::optional<std::vector<FunctionRef>> likely_callers(FunctionRef callee) const;
    bool leads_to(const BinaryIndex& from, const Exit& exit, FunctionRef callee) const;

    LinkMap::Files files_taking_address(FunctionRef callee) const;
    bool is_exported(FunctionRef callee) const { return !names_of(callee).empty(); }
    // Whether any file calls dlsym(), which can make a pointer of every export.
    bool looks_up_names() const;
    const LinkMap& files() const { return files_; }

private:
    Targets targets_named(std::string_view name) const;
    static std::vector<std::string_view> names_of(FunctionRef callee);
    std::optional<std::vector<Site>> aliases(FunctionRef callee) const;

    const LinkMap& files_;
    MemoMap<std::string_view, Targets> by_name_;
    MemoFlag looks_up_names_;
};

} // namespace perfplug
