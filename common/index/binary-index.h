// SPDX-License-Identifier: MIT
// All that is known of a linked file's code: functions, unwind rows, calls and roots. Each part is
// built when first asked for and never changes, so any thread may ask. Addresses are the file's
// own.
#pragma once

#include <thread>

#include "common/index/functions.h"
#include "common/index/given-up.h"
#include "common/index/links.h"
#include "common/runtimes/runtime.h"

namespace perfplug {

// What the C library is known by.
constexpr std::string_view start_main_name = "__libc_start_main";

// Some runtimes promise more of a call than of any other instruction.
enum class At : uint8_t { instruction, call };

// Which task runs an instruction that follows a clone() onto a new stack.
enum class AfterClone : uint8_t { neither, either, new_task };

class BinaryIndex : public perfplug_index {
public:
    // The files must outlive this.
    BinaryIndex(const Arch& arch, const ElfView& elf, const Cfi::Options& debug = {});
    BinaryIndex(const BinaryIndex&) = delete;

    const Arch& arch() const { return arch_; }
    const ElfView& elf() const { return elf_; }
    const Cfi& cfi() const { return cfi_; }
    const Functions& functions() const { return functions_; }
    const Links& links() const;
    // Both are null for plain native code.
    const Runtime* runtime() const;
    const FunctionTable* table() const { return table_.get(); }

    // Large, and built without frame pointers. Nearly any of its functions can lead to any other
    // without a frame, so a search would take seconds and name nothing. Only its CFI is read.
    bool is_unsearchable() const;

    // A search counts once for each `address` that it was about, however often it is made.
    void give_up(GivenUp what, uint64_t address = 0) const;
    uint64_t times_given_up(GivenUp what) const;

    // Whether most of its calls are made without a frame.
    bool omits_frame_pointers() const;

    // Null without CFI.
    const FrameRow* row_at(uint64_t address) const {
        return cfi_.frame_row_at(address, arch_.abi.registers.frame_pointer);
    }
    bool is_as_on_entry(const FrameRow& row) const;
    FrameRule rule_at(uint64_t address, At at = At::instruction) const;
    // The same, given what shape_at() says.
    FrameRule rule_at(uint64_t address, const std::optional<FrameShape>& shape) const;
    // Empty where CFI is the better guide. Its state is unknown where there is no guide at all.
    std::optional<FrameShape> shape_at(uint64_t address, At at) const;
    // By the instructions alone.
    FrameShape traced_shape_at(uint64_t address) const;
    // False if the bytes refute that a thread was there, as a JIT's own record of them may.
    bool can_have_run(uint64_t address, bool is_return_address) const;
    FunctionRole role_at(uint64_t address) const {
        return table_ ? table_->role_at(address) : FunctionRole::ordinary;
    }
    // The `Holds` bits of the frame pointer, by the instructions; 0 if they don't tell.
    uint8_t frame_pointer_at(uint64_t address) const;

    const Body& body(const Function& function) const;
    // Whether its instructions are too many to be decoded, or not in the file.
    bool is_unread(const Function& function) const;
    const std::vector<Exit>& exits(const Function& function) const;
    // The call that a return address follows.
    std::optional<Exit> call_before(uint64_t return_address) const;
    // Whether it is the .cold part of another function, whose stack it starts with.
    bool is_cold_part(const Function& function) const;
    bool returns(const Function& function) const;
    // Whether it runs the rest of whoever calls it on a new stack, as __morestack does.
    bool resumes_its_caller(const Function& function) const;

    // To a function or a slot. Some may be bytes that only look like an instruction.
    std::span<const Reference> references_to(uint64_t address) const;
    // The functions that a pointer can call, and that call one from a frame of their own.
    struct PointerCallers {
        std::vector<const Function*> functions;
        bool are_all = true;
    };
    const PointerCallers& pointer_callers() const;

    // Whether it starts the program or a thread, so that a stack is whole once it gets there.
    bool is_root(const Function& function) const;
    // Those roots that the file itself names, by its entry point or its runtime's table.
    bool is_declared_root(const Function& function) const;
    bool has_entry_point() const;
    // Whether the kernel starts a process there. A library's entry point is never run.
    bool is_near_entry_point(uint64_t address) const;
    // Whether only a few instructions follow, and none of them returns.
    bool is_dead_end(uint64_t address) const;
    // Whether makecontext() or its kin can have put it on a new stack, as if a call had.
    bool is_planted_return_address(uint64_t address) const;
    bool is_in_signal_trampoline(uint64_t address, bool is_return_address) const;
    // Whether CFI calls it a signal trampoline, though the instructions show a plain function.
    bool is_mistaken_for_trampoline(const FrameRow& row, uint64_t address) const;
    AfterClone after_clone(uint64_t address) const;
    // The function whose frame the runtime's generated code runs in, or null.
    const Function* frame_sharer() const;
    bool is_c_library() const;
    bool is_loader() const;

private:
    Body decode(const Function& function) const;
    const Outline& outline(const Function& function) const;
    bool has_entry_stack(uint64_t address) const;
    bool is_blank(const FrameRow& row) const;
    const std::vector<FrameShape>& shapes(const Function& function) const;
    std::vector<FrameShape> trace(const Function& function) const;
    std::vector<Reference> find_references() const;
    PointerCallers find_pointer_callers() const;
    const Function* find_frame_sharer() const;
    const Function* start_main() const;
    bool is_thread_root(const Function& function) const;

    const Arch& arch_;
    const ElfView& elf_;
    Cfi cfi_;
    std::unique_ptr<FunctionTable> table_;
    Functions functions_;
    uint64_t global_pointer_;
    MemoFlag omits_frame_pointers_, is_c_library_, has_entry_point_;
    Once<bool> is_unsearchable_;
    mutable std::atomic<std::thread::id> prober_; // which is working that out
    Once<const Runtime*> runtime_;
    Once<Links> links_;
    Once<std::vector<Reference>> references_;
    Memo<PointerCallers> pointer_callers_;
    Memo<const Function*> start_main_, frame_sharer_;
    mutable std::mutex given_up_mutex_;
    mutable HashSet<std::pair<GivenUp, uint64_t>> given_up_;
};

// The functions by which other people's plugins ask an index.
perfplug_index index_interface();

} // namespace perfplug
