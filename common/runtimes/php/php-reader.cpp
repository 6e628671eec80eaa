// SPDX-License-Identifier: MIT
// Frames are a list from executor_globals. Each call of execute_ex() runs those from a user
// function that is marked ZEND_CALL_TOP on.
#include "common/runtimes/php/php-reader.h"

#include "common/runtimes/function-ranges.h"
#include "common/runtimes/php/php-functions.h"

namespace perfplug::zend {
namespace {

// For all processes that run one file.
struct Shared {
    const Layout& layout;
    uint64_t executor_globals;
    FunctionRanges execute_ex;
    FunctionCache cache{};

    static Shared of(const ElfView& elf) {
        const Layout& layout = layout_of(elf);
        const Cfi cfi(elf, {});
        const FrameEntry* loop = function_named(elf, cfi, "execute_ex");
        const std::optional<ElfSymbol> globals = find_symbol(elf, "executor_globals");
        if (!loop || !globals) fail("the interpreter can't be found in this build of PHP");
        return {layout, globals->value, {cfi, *loop}};
    }
};

// A frame that has returned stays in memory, and may still point to where its caller was. Whatever
// is there now must be at the kind of instruction that makes such a frame.
bool can_have_called(const Frame& caller, const Function& function, bool is_callee_internal) {
    enum : uint8_t { any = 60, include = 73, internal = 129, user = 130, by_name = 131 };
    const uint8_t opcode = caller.opcode_and_types;
    return !function.is_internal && function.has_line(caller.line) &&
           (opcode == any || opcode == by_name || opcode == include ||
            opcode == (is_callee_internal ? internal : user));
}

class Reader final : public InterpreterReader {
public:
    Reader(const LoadedRuntime& loaded, std::shared_ptr<Shared> shared)
        : shared_(std::move(shared)),
          layout_(shared_->layout),
          loaded_(loaded),
          functions_(loaded.memory, loaded.bias, layout_, shared_->cache) {}

    std::optional<frame_list> list_of(int32_t, const ThreadRegisters&) override {
        return list_of_any_thread();
    }
    std::optional<frame_list> list_of_any_thread() override;
    std::vector<InterpretedFrame> name(const FrameCopy& copy) override;
    bool is_in_loop(uint64_t address) const override {
        return shared_->execute_ex.contains(address - loaded_.bias);
    }

private:
    uint32_t running_line(const Frame& frame, const Function& function,
                          const ThreadRegisters& registers) const;
    InterpretedFrame name(const Frame& frame, Function& function, uint32_t line);
    void add_delegators(const Frame& placeholder, uint64_t running,
                        std::vector<InterpretedFrame>& named);

    std::shared_ptr<Shared> shared_;
    const Layout& layout_;
    LoadedRuntime loaded_;
    Functions functions_;
};

std::optional<frame_list> Reader::list_of_any_thread() {
    return frame_list{.anchor = loaded_.bias + shared_->executor_globals,
                      .newest = {1, {layout_.current_frame}},
                      .caller = {1, {execute_data::caller}},
                      .stride = 0,
                      .array_start = {},
                      .array_words = {},
                      .words = {{1, {execute_data::function}},
                                {1, {execute_data::call_info}},
                                {2, {execute_data::opline, opline_line}},
                                {3, {execute_data::function, layout_.file, zend_string::hash}},
                                {2, {execute_data::function, layout_.lines}}}};
}

// The VM keeps the instruction in r15 or x28, and saves it only before what might need it.
uint32_t Reader::running_line(const Frame& frame, const Function& function,
                              const ThreadRegisters& registers) const try {
    const uint64_t opline = registers.by_number[loaded_.elf.machine() == EM_X86_64 ? 23 : 28];
    const bool is_own =
        function.has_opline(opline) && (opline - function.opcodes) % opline_size == 0;
    return is_own ? loaded_.memory.read<uint32_t>(opline + opline_line) : frame.line;
} catch (const Unverified&) {
    return 0;
}

InterpretedFrame Reader::name(const Frame& frame, Function& function, uint32_t line) {
    return {.name = functions_.name_of(function, line),
            .starts_run = !function.is_internal && frame.call_info & execute_data::is_top,
            .held_by_loop = {
                {{frame.address, frame.address}, {function.opcodes, function.opcodes_end}}}};
}

// A placeholder in the generator that was resumed stands for all that wait in `yield from`. They
// can only be read now, so they must still lead to the one that ran.
void Reader::add_delegators(const Frame& placeholder, uint64_t running,
                            std::vector<InterpretedFrame>& named) try {
    const ProcessMemory& memory = loaded_.memory;
    std::vector<InterpretedFrame> outermost_first;
    for (uint64_t generator = placeholder.address - layout_.placeholder_frame;;
         generator = memory.word(generator + layout_.generator_parent)) {
        verify(outermost_first.size() < MOST_COPIED_FRAMES, "generators have an end");
        const uint64_t address = memory.word(generator + generator_frame);
        if (address == running) break;
        const uint64_t function = memory.word(address + execute_data::function);
        const Frame frame{
            address,
            function,
            memory.word(address + execute_data::call_info),
            memory.read<uint32_t>(memory.word(address + execute_data::opline) + opline_line),
            0,
            memory.word(memory.word(function + layout_.file) + zend_string::hash),
            memory.word(function + layout_.lines)};
        outermost_first.push_back({functions_.name_of(functions_.of(frame), frame.line)});
    }
    verify(!outermost_first.empty(), "a placeholder stands for a generator");
    named.insert(named.end(), outermost_first.rbegin(), outermost_first.rend());
} catch (const Unverified&) {
    named.emplace_back();
}

std::vector<InterpretedFrame> Reader::name(const FrameCopy& copy) {
    std::vector<InterpretedFrame> named;
    named.reserve(copy.frames.size());
    // A fiber has a native stack of its own, but its list goes on with the frames that resumed it.
    std::optional<size_t> in_fiber; // how many of the named
    bool is_callee_nested = false, is_callee_internal = false;
    for (size_t i = 0; i < copy.frames.size(); ++i) {
        const auto frame = std::bit_cast<Frame>(copy.frames[i]);
        if (!frame.function) {
            if (named.empty() || uint32_t(frame.call_info) != execute_data::has_object) continue;
            const bool starts_run = std::exchange(named.back().starts_run, false);
            add_delegators(frame, copy.frames[i - 1].address, named);
            named.back().starts_run = starts_run;
            continue;
        }
        try {
            Function& function = functions_.of(frame);
            verify(copy.is_exact || !is_callee_nested ||
                       can_have_called(frame, function, is_callee_internal),
                   "a caller is at a call");
            is_callee_nested = !(frame.call_info & execute_data::is_top) && !function.name.empty();
            is_callee_internal = function.is_internal;
            if (function.name.empty()) {
                if (i > 0) in_fiber = named.size();
                continue;
            }
            named.push_back(
                name(frame, function,
                     i == 0 ? running_line(frame, function, copy.registers) : frame.line));
        } catch (const Unverified&) {
            if (!copy.is_exact) throw;
            named.push_back({.starts_run = bool(frame.call_info & execute_data::is_top)});
        }
        if (in_fiber) named.back().starts_run = false;
    }
    verify(copy.is_exact || copy.is_cut || !is_callee_nested,
           "the outermost frame is called from C");
    // A fiber that suspends forgets who resumed it.
    if (in_fiber == named.size() && !copy.is_cut) {
        verify(copy.is_exact, "a fiber still runs");
        named.emplace_back();
    }
    if (!copy.is_cut || in_fiber) extend_outermost_run(named);
    return named;
}

} // namespace

std::unique_ptr<InterpreterReader> make_reader(const LoadedRuntime& loaded) {
    return std::make_unique<Reader>(
        loaded, shared_by_readers<Shared>(loaded, [&] { return Shared::of(loaded.elf); }));
}

} // namespace perfplug::zend
