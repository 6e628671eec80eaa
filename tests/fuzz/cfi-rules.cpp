// SPDX-License-Identifier: MIT
// The input is an ELF file. Chains are made up from its instructions, and the file itself serves as
// the copy of a stack.
#include <deque>

#include "common/machine/arch.h"
#include "common/repair/subchain.h"
#include "common/unwind/rule.h"

using namespace perfplug;

namespace {

constexpr size_t most_functions = 12, most_places = 60, longest_chain = 5;

std::deque<FrameFacts> places_in(const BinaryIndex& code) {
    std::deque<FrameFacts> places;
    std::vector<const Function*> functions = code.functions().all();
    functions.resize(std::min(functions.size(), most_functions));
    for (const Function* function : functions)
        for (const Instruction& instruction : code.body(*function).instructions()) {
            if (places.size() == most_places) return places;
            const bool is_call = instruction.flow == Instruction::Flow::call;
            places.push_back(
                FrameFacts::at(code, is_call ? instruction.end() : instruction.address, is_call));
        }
    return places;
}

void unwind(const BinaryIndex& code, uint64_t address, Bytes stack) {
    const std::optional<CfiRow> row = code.cfi().row_at(address);
    if (!row) return;
    Machine machine;
    machine.start(stack, 0, code.elf().order(), code.elf().word_size());
    for (int reg = 0; reg < Machine::register_count; ++reg) machine.set(reg, reg * 8);
    Rule(code.arch(), *row).apply(machine);
}

void repair(const Arch& arch, const CallPaths& paths, const std::deque<FrameFacts>& places,
            size_t leaf) {
    for (const auto hook : {arch.repair.repair_user_chain, arch.repair.repair_kernel_chain}) {
        Subchain subchain;
        subchain.paths = &paths;
        subchain.may_skid = leaf % 3 == 0;
        std::vector chain{&places[leaf]};
        for (size_t i = 1; i < places.size() && chain.size() <= leaf % longest_chain; ++i)
            if (const FrameFacts& caller = places[(leaf + i) % places.size()];
                caller.may_be_return_address)
                chain.push_back(&caller);
        subchain.frames = chain;
        if (leaf % 2) subchain.link = subchain.frames.back();
        if (hook) hook(subchain);
        const uint32_t culprit = subchain.verdict.culprit;
        if (culprit >= subchain.size() && culprit != Subchain::lost_caller) std::abort();
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        const ElfFile file = ElfFile::from_memory({data, data + size}, "input");
        const Arch* arch = arch_for(file->machine());
        if (!arch) return 0;
        const BinaryIndex code(*arch, file.view());
        const ListedFiles files({&code}, true);
        const CallPaths paths(files);
        const std::deque<FrameFacts> places = places_in(code);
        for (size_t leaf = 0; leaf < places.size(); ++leaf) {
            unwind(code, places[leaf].site.address, bytes_of(data, size));
            repair(*arch, paths, places, leaf);
        }
        code.cfi().verify_eh_frame();
    } catch (const Error&) {
    }
    return 0;
}
