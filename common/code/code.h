// SPDX-License-Identifier: MIT
// A linked file's code, as repair sees it. Everything is worked out when first asked for, and
// addresses are the file's own.
#pragma once

#include <absl/container/node_hash_map.h>

#include <memory>

#include "common/code/body.h"
#include "common/code/functions.h"
#include "common/code/links.h"
#include "common/elf/cfi.h"

namespace perfplug {

// A way out of a function that leaves or keeps it on the stack: a call, or a jump elsewhere.
struct Exit {
    uint64_t return_address = 0; // 0 for a jump
    uint64_t target = 0;
    Instruction::Via via = Instruction::Via::none;
    FrameState state = FrameState::unknown; // at a call
};

class Code {
public:
    // `debug` is the separate debug file, or null.
    Code(const Arch& arch, Elf* elf, Elf* debug, Cfi cfi);
    Code(const Code&) = delete;

    const Arch& arch() const { return arch_; }
    const ElfView& elf() const { return elf_; }
    const Cfi& cfi() const { return cfi_; }
    Functions& functions() { return functions_; }
    const Links& links();

    // Large, and built without frame pointers. Nearly any of its functions can lead to any other
    // without a frame, so a search would take seconds and name nothing. Only its CFI is read.
    bool is_thicket();

    FrameRule rule_at(uint64_t address);
    // The `Holds` bits of the frame pointer, by the instructions; 0 if they don't tell.
    uint8_t frame_pointer_at(uint64_t address);

    Body& body(const Function& function);
    const std::vector<Exit>& exits(const Function& function);
    // The call that a return address follows.
    std::optional<Exit> call_before(uint64_t return_address);
    // Whether it is the .cold part of another function, whose stack it starts with.
    bool is_part(const Function& function);
    bool returns(const Function& function);

    // To a function or a slot. Some may be bytes that only look like an instruction.
    std::span<const Reference> references_to(uint64_t address);
    // A few of the functions that a pointer can call, and that call one from a frame of their own.
    std::span<const Function* const> some_taken_pointer_callers();

    // Whether it starts the program or a thread, so that a stack is whole once it gets there.
    bool is_start_up(const Function& function);
    bool is_c_library() { return !links().exported("__libc_start_main").empty(); }

private:
    struct Known {
        std::optional<Body> body;
        std::optional<std::vector<Exit>> exits;
        std::optional<bool> returns, is_part, is_start_up;
    };

    std::vector<Instruction> decode(const Function& function) const;
    std::shared_ptr<const CfiRow> row_at(uint64_t address);
    bool has_entry_stack(uint64_t address);
    std::optional<Exit> exit_of(const Function& function, const Instruction& instruction);
    std::vector<Reference> find_references();
    const Function* start_main();

    const Arch& arch_;
    ElfView elf_;
    std::optional<ElfView> debug_;
    Cfi cfi_;
    Functions functions_;
    uint64_t toc_;
    std::shared_ptr<const CfiRow> last_row_;
    uint64_t last_row_address_ = 0;
    std::optional<bool> is_thicket_;
    std::optional<Links> links_;
    std::optional<std::vector<Reference>> references_;
    std::optional<std::vector<const Function*>> pointer_callers_;
    std::optional<const Function*> start_main_;
    absl::node_hash_map<const Function*, Known> known_; // its values never move
};

} // namespace perfplug
