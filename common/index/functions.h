// SPDX-License-Identifier: MIT
// Where a linked file's functions are, stripped or not.
#pragma once

#include <algorithm>

#include <perfplug/plugin.h>

#include "common/analysis/body.h"
#include "common/elf/cfi.h"
#include "common/machine/arch.h"
#include "common/runtimes/function-table.h"

namespace perfplug {

struct Function {
    uint64_t start = 0, end = 0;
    perfplug_function_source source = PERFPLUG_FROM_SYMBOL;
    uint64_t slot = 0; // of a stub

    bool is_stub() const { return source == PERFPLUG_FROM_STUB; }
    bool contains(uint64_t address) const { return start <= address && address < end; }
};

// A way out of a function that leaves or keeps it on the stack: a call, or a jump elsewhere.
struct Exit {
    uint64_t return_address = 0; // 0 for a jump
    uint64_t target = 0;
    Instruction::Via via = Instruction::Via::none;
    FrameState state = FrameState::unknown; // at a call
};

// The little that most questions need of a function's instructions.
struct Outline {
    struct Run {
        uint32_t end; // from the function's start
        uint8_t holds;
    };
    std::vector<Instruction> transfers; // its calls, and the jumps that may leave it
    std::vector<Run> frame_pointer;
    bool has_return = false;
    bool runs_on = false; // into the next function, as __memcpy_chk does into memcpy
};

// What the index has worked out of a function.
struct FunctionMemos {
    Memo<Outline> outline;
    Memo<Body> body;
    Memo<std::vector<Exit>> exits;
    Memo<std::vector<FrameShape>> shapes;
    MemoFlag returns, is_cold_part, is_root;
};

// The one that holds an address, or null. They are by address, and don't overlap.
template <std::derived_from<Function> F>
const F* function_at(const std::vector<F>& functions, uint64_t address) {
    const auto after = std::ranges::upper_bound(functions, address, {}, &F::start);
    return after != functions.begin() && after[-1].contains(address) ? &after[-1] : nullptr;
}

// From the fullest table that a file or its debug file, which may be null, has.
std::vector<ElfSymbol> fullest_symbols(const ElfView& elf, const ElfView* debug);

class Functions {
public:
    // The separate debug file and the runtime's table may be null. All must outlive this.
    Functions(const Arch& arch, const ElfView& elf, const ElfView* debug, const Cfi& cfi,
              const FunctionTable* table);

    // A stub, else by the table or .eh_frame, else by symbol, else by its instructions. The result
    // stays where it is.
    const Function* at(uint64_t address) const;
    std::vector<const Function*> all() const;
    // For an address that is in no function: whether it may be in one that was not found.
    bool may_have_missed(uint64_t address) const;
    std::span<const Function> stubs() const { return stub_list().functions; }
    // By the runtime's table or .eh_frame.
    std::span<const Function> all_described() const { return described().functions; }
    // The symbols of functions, each with the address of its code as its value.
    const std::vector<ElfSymbol>& symbols() const;
    const FunctionMemos& memos_of(const Function& function) const;

private:
    // By address.
    struct List {
        explicit List(std::vector<Function> found, bool is_complete = true);
        size_t count_up_to(uint64_t address) const { return index.count_up_to(functions, address); }
        const Function* at(uint64_t address) const;

        std::vector<Function> functions;
        AddressIndex<Function, &Function::start> index;
        std::vector<Memo<FunctionMemos>> memos;
        bool is_complete;
    };

    const List& stub_list() const;
    const List& described() const;
    const List& named() const;
    const List& discovered() const;
    bool is_padding(uint64_t address) const;

    const Arch& arch_;
    const ElfView& elf_;
    const ElfView* debug_;
    const Cfi& cfi_;
    const FunctionTable* table_;
    Once<List> stubs_, described_, named_, discovered_;
    Once<std::vector<ElfSymbol>> symbols_;
};

} // namespace perfplug
