// SPDX-License-Identifier: MIT
// The binaries of an address space, and who calls whom across them.
#pragma once

#include <map>
#include <memory>

#include "common/base/hash-map.h"
#include "common/code/code.h"

namespace perfplug {

struct Routine {
    Code* code = nullptr;
    const Function* function = nullptr;

    explicit operator bool() const { return function; }
    auto operator<=>(const Routine&) const = default;
};

class ProcessCode {
public:
    struct Files {
        static Files of(const std::vector<Code*>& codes, bool are_all);

        std::function<std::vector<Code*>()> all;
        // At least those that do so with a name.
        std::function<std::vector<Code*>(std::string_view name)> exporting, importing;
        bool are_all = true; // no mapped binary is absent
    };

    // `load` opens them all, so it is called only when a question leads out of a file.
    explicit ProcessCode(std::function<Files()> load) : load_(std::move(load)) {}

    struct Targets {
        std::vector<Routine> routines;
        bool by_pointer = false;   // any function whose address is taken
        bool is_elsewhere = false; // in a binary that we lack
        bool is_unread = false;    // in code that belongs to no known function
    };
    const Targets& targets(Code& from, const Exit& exit);

    // Those that name it in a call or jump, or may: their exits() have the last word. Nothing if
    // code that can't be searched may do so too.
    std::optional<std::vector<Routine>> likely_callers(Routine routine);
    bool leads_to(Code& from, const Exit& exit, Routine routine);
    // The files that take its address.
    std::vector<Code*> files_taking_address(Routine routine);
    bool is_exported(Routine routine);
    // Whether any file calls dlsym(), which can make a pointer of every export.
    bool looks_up_names();
    const Files& files();

private:
    struct Alias {
        Code* code;
        uint64_t address;
    };

    Targets find_targets(Code& from, const Exit& exit);
    void add_defined(Code& code, Definition definition, Targets& targets);
    std::vector<Definition> definitions_of(Routine routine);
    std::vector<std::string_view> names_of(Routine routine);
    std::optional<std::vector<Alias>> aliases(Routine routine);

    std::function<Files()> load_;
    std::optional<Files> files_;
    HashMap<std::tuple<const Code*, uint64_t, Instruction::Via>, std::unique_ptr<Targets>> targets_;
};

} // namespace perfplug
