// SPDX-License-Identifier: MIT
// Finds and reads what a frame runs: bytecode, or the Code object that holds its pc.
#pragma once

#include "common/machine/arch.h"
#include "common/runtimes/v8/code-map.h"

namespace perfplug::js {

// A word of the process that stays as it is while some code stays where it is.
struct Witness {
    uint64_t address = 0, word = 0;
};

struct Code {
    enum class Kind : uint8_t { bytecode, baseline, optimised, regexp, stub };

    Kind kind = Kind::stub;
    uint64_t start = 0, size = 0;
    std::vector<Witness> witnesses{};
    // These are only for a script's function, and the bytecode only unless it is optimised.
    Tagged shared = 0, bytecode = 0;
    std::optional<CodeMap> map{};
    // Once optimised code is invalid, its calls return to exits at its end. This has the offset
    // that each would have returned to.
    HashMap<uint32_t, uint32_t> returns_by_exit{};
    std::vector<uint8_t> instructions{}; // empty until they are needed

    bool contains(uint64_t address) const { return address - start < size; }
};

// All of these throw Unverified.
class CodeReader {
public:
    CodeReader(const Arch& arch, Heap& heap, Functions& functions)
        : arch_(arch), heap_(heap), functions_(functions) {}

    // The code starts at the array's tagged address.
    Code read_bytecode(Tagged array, const Hints& hints);
    // Nothing if no Code object holds it, as with WebAssembly.
    std::optional<Code> read_around(uint64_t pc, const Hints& hints);
    Bytes instructions_of(Code& code) const;

private:
    // The parts of an optimised function's DeoptimizationData.
    struct Deoptimization {
        std::vector<Tagged> fields, literals;
        size_t first_entry = 0;
        HashMap<int32_t, Function> functions{}; // by literal, and the code's own by -1

        Tagged field(size_t index) const;
        size_t entry_count() const { return (fields.size() - first_entry) / 3; }
        int32_t translation_of(size_t entry) const;
        int32_t offset_of(size_t entry) const;
    };

    std::optional<Object> code_of_header(Tagged header, Tagged map);
    Code read_code(const Object& object, Tagged header, const Hints& hints);
    CodeMap start_map(const Object& bytecode, const Hints& hints, Code& code);
    void read_baseline(const Object& object, const Hints& hints, Code& code);
    void read_optimised(const Object& object, bool is_maglev, Code& code);
    const Function& function_of(Deoptimization& data, int32_t literal);
    void map_by_positions(const Object& object, Deoptimization& data, Code& code);
    void add_turbofan_exits(const Deoptimization& data, Code& code) const;

    // maglev.cpp
    std::vector<Safepoint> read_safepoints(const Object& object, const Code& code) const;
    void map_by_translations(Deoptimization& data, std::span<const Safepoint> safepoints,
                             Code& code);

    const Arch& arch_;
    Heap& heap_;
    Functions& functions_;
};

// The position that holds at an offset.
SourcePosition position_at(std::span<const PositionRow> rows, uint32_t offset);

} // namespace perfplug::js
