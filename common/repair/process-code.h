// SPDX-License-Identifier: MIT
// The binaries of an address space, and who calls whom across them.
#pragma once

#include <map>
#include <memory>

#include "common/base/hash-map.h"
#include "common/index/binary-index.h"

namespace perfplug {

struct FunctionRef {
    BinaryIndex* code = nullptr;
    const Function* function = nullptr;

    explicit operator bool() const { return function; }
    auto operator<=>(const FunctionRef&) const = default;
};

class ProcessCode {
public:
    struct Files {
        static Files of(const std::vector<BinaryIndex*>& codes, bool are_all);

        std::function<std::vector<BinaryIndex*>()> all;
        // At least those that do so with a name.
        std::function<std::vector<BinaryIndex*>(std::string_view name)> exporting, importing;
        bool are_all = true; // no mapped binary is absent
    };

    // `load` opens them all, so it is called only when a question leads out of a file.
    explicit ProcessCode(std::function<Files()> load) : load_(std::move(load)) {}

    struct Targets {
        std::vector<FunctionRef> routines;
        bool by_pointer = false;   // any function whose address is taken
        bool is_elsewhere = false; // in a binary that we lack
        bool is_unread = false;    // in code that belongs to no known function
    };
    const Targets& targets(BinaryIndex& from, const Exit& exit);

    // Those that name it in a call or jump, or may: their exits() have the last word. Nothing if
    // code that can't be searched may do so too.
    std::optional<std::vector<FunctionRef>> likely_callers(FunctionRef routine);
    bool leads_to(BinaryIndex& from, const Exit& exit, FunctionRef routine);
    // The files that take its address.
    std::vector<BinaryIndex*> files_taking_address(FunctionRef routine);
    bool is_exported(FunctionRef routine);
    // Whether any file calls dlsym(), which can make a pointer of every export.
    bool looks_up_names();
    const Files& files();

private:
    struct Alias {
        BinaryIndex* code;
        uint64_t address;
    };

    Targets find_targets(BinaryIndex& from, const Exit& exit);
    void add_defined(BinaryIndex& code, Definition definition, Targets& targets);
    std::vector<Definition> definitions_of(FunctionRef routine);
    std::vector<std::string_view> names_of(FunctionRef routine);
    std::optional<std::vector<Alias>> aliases(FunctionRef routine);

    std::function<Files()> load_;
    std::optional<Files> files_;
    HashMap<std::tuple<const BinaryIndex*, uint64_t, Instruction::Via>, std::unique_ptr<Targets>>
        targets_;
};

} // namespace perfplug
