// SPDX-License-Identifier: MIT
// A linked file's code, as repair sees it. Everything is worked out when first asked for, and
// addresses are the file's own.
#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <memory>

#include "common/analysis/body.h"
#include "common/index/frame-rows.h"
#include "common/index/functions.h"
#include "common/index/given-up.h"
#include "common/index/links.h"
#include "common/runtimes/runtime.h"

namespace perfplug {

// A way out of a function that leaves or keeps it on the stack: a call, or a jump elsewhere.
struct Exit {
    uint64_t return_address = 0; // 0 for a jump
    uint64_t target = 0;
    Instruction::Via via = Instruction::Via::none;
    FrameState state = FrameState::unknown; // at a call
};

// Some runtimes promise more of a call than of any other instruction.
enum class At : uint8_t { instruction, call };

// Which task runs an instruction that follows a clone() onto a new stack.
enum class AfterClone : uint8_t { neither, either, new_task };

class BinaryIndex {
public:
    // `debug` is the separate debug file, or null.
    BinaryIndex(const Arch& arch, Elf* elf, Elf* debug, Cfi cfi);
    BinaryIndex(const BinaryIndex&) = delete;

    const Arch& arch() const { return arch_; }
    const ElfView& elf() const { return elf_; }
    const Cfi& cfi() const { return cfi_; }
    Functions& functions() { return functions_; }
    const Links& links();
    // Both are null for plain native code.
    const Runtime* runtime();
    const FunctionTable* table() const { return table_.get(); }

    // Large, and built without frame pointers. Nearly any of its functions can lead to any other
    // without a frame, so a search would take seconds and name nothing. Only its CFI is read.
    bool is_unsearchable();

    void give_up(GivenUp what) { ++given_up_[size_t(what)]; }
    uint64_t times_given_up(GivenUp what) const { return given_up_[size_t(what)]; }

    // Whether most of its calls are made without a frame.
    bool omits_frame_pointers();

    FrameRule rule_at(uint64_t address, At at = At::instruction);
    // Empty where CFI is the better guide. Its state is unknown where there is no guide at all.
    std::optional<FrameShape> shape_at(uint64_t address, At at);
    // By the instructions alone.
    FrameShape traced_shape_at(uint64_t address);
    // False if the bytes refute that a thread was there, as a JIT's own record of them may.
    bool can_have_run(uint64_t address, bool is_return_address);
    FunctionRole role_at(uint64_t address) const {
        return table_ ? table_->role_at(address) : FunctionRole::ordinary;
    }
    // The `Holds` bits of the frame pointer, by the instructions; 0 if they don't tell.
    uint8_t frame_pointer_at(uint64_t address);

    Body& body(const Function& function);
    // Whether its instructions are too many to be decoded, or not in the file.
    bool is_unread(const Function& function) const;
    const std::vector<Exit>& exits(const Function& function);
    // The call that a return address follows.
    std::optional<Exit> call_before(uint64_t return_address);
    // Whether it is the .cold part of another function, whose stack it starts with.
    bool is_cold_part(const Function& function);
    bool returns(const Function& function);
    // Whether it runs the rest of whoever calls it on a new stack, as __morestack does.
    bool resumes_its_caller(const Function& function);

    // To a function or a slot. Some may be bytes that only look like an instruction.
    std::span<const Reference> references_to(uint64_t address);
    // The functions that a pointer can call, and that call one from a frame of their own.
    struct PointerCallers {
        std::vector<const Function*> functions;
        bool are_all = true;
    };
    const PointerCallers& pointer_callers();

    // Whether it starts the program or a thread, so that a stack is whole once it gets there.
    bool is_root(const Function& function);
    bool has_entry_point() const;
    // Whether the kernel starts a process there. A library's entry point is never run.
    bool is_near_entry_point(uint64_t address) const;
    // Whether only a few instructions follow, and none of them returns.
    bool is_dead_end(uint64_t address);
    // Whether makecontext() or its kin can have put it on a new stack, as if a call had.
    bool is_planted_return_address(uint64_t address);
    bool is_in_signal_trampoline(uint64_t address, bool is_return_address);
    // Whether CFI calls it a signal trampoline, though the instructions show a plain function.
    bool is_mistaken_for_trampoline(const FrameRow& row, uint64_t address);
    AfterClone after_clone(uint64_t address);
    // The function whose frame the runtime's generated code runs in, or null.
    const Function* frame_sharer();
    bool is_c_library();
    bool is_loader();

private:
    struct Known {
        std::optional<Body> body;
        std::optional<std::vector<Exit>> exits;
        std::optional<std::vector<FrameShape>> shapes;
        std::optional<bool> returns, is_cold_part, is_root;
    };

    std::vector<Instruction> decode(const Function& function);
    bool has_entry_stack(uint64_t address);
    bool is_as_on_entry(const FrameRow& row) const;
    bool has_blank_cfi(const Function& function, const FrameRow& any_row);
    const std::vector<FrameShape>& shapes(const Function& function);
    std::optional<Exit> exit_of(const Function& function, const Instruction& instruction);
    std::vector<Reference> find_references();
    const Function* start_main();

    const Arch& arch_;
    ElfView elf_;
    std::optional<ElfView> debug_;
    Cfi cfi_;
    FrameRows rows_{cfi_, arch_.abi.registers.frame_pointer};
    std::unique_ptr<FunctionTable> table_;
    Functions functions_;
    uint64_t global_pointer_;
    std::optional<bool> is_unsearchable_, omits_frame_pointers_, is_c_library_;
    std::optional<const Runtime*> runtime_;
    std::optional<Links> links_;
    std::optional<std::vector<Reference>> references_;
    std::optional<PointerCallers> pointer_callers_;
    std::optional<const Function*> start_main_, frame_sharer_;
    std::array<uint64_t, std::size(given_up_words)> given_up_{};
    absl::node_hash_map<const Function*, Known> known_; // its values never move
};

} // namespace perfplug
