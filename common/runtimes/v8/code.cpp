// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/code.h"

namespace perfplug::js {
namespace {

Witness witness(const Object& object, unsigned field) {
    return {address_of(object.self, field), object.field(field)};
}

} // namespace

SourcePosition position_at(std::span<const PositionRow> rows, uint32_t offset) {
    const auto next = std::ranges::upper_bound(rows, offset, {}, &PositionRow::offset);
    return next == rows.begin() ? SourcePosition() : next[-1].source;
}

Tagged CodeReader::Deoptimization::field(size_t index) const {
    verify(index < fields.size(), "optimised code has its data");
    return fields[index];
}

// An entry is a bytecode offset, a translation, and an offset in the instructions.
int32_t CodeReader::Deoptimization::translation_of(size_t entry) const {
    return small_integer(field(first_entry + 3 * entry + 1));
}

int32_t CodeReader::Deoptimization::offset_of(size_t entry) const {
    return small_integer(field(first_entry + 3 * entry + 2));
}

CodeMap CodeReader::start_map(const Object& bytecode, const Hints& hints, Code& code) {
    const Function function = functions_.read(functions_.owner_of(bytecode, hints));
    code.shared = function.shared.self;
    code.bytecode = bytecode.self;
    code.witnesses.push_back(witness(function.shared, Layout::function_data));
    code.witnesses.push_back(witness(function.shared, heap_.layout.shared_script));
    code.witnesses.push_back(
        {address_of(function.script->self, Layout::script_id), function.script->id});
    return {function, 0};
}

Code CodeReader::read_bytecode(Tagged array, const Hints& hints) {
    const Object bytecode = heap_.read(array, heap_.layout.types.bytecode);
    Code code{Code::Kind::bytecode, array,
              uint32_t(small_integer(bytecode.field(Layout::array_length)))};
    verify(code.size - 1 < ProcessMemory::longest_read, "bytecode has a likely size");
    CodeMap& map = code.map.emplace(start_map(bytecode, hints, code));
    for (const PositionRow& row : functions_.positions_in(bytecode))
        map.add_row(row.offset, map.site_of(row.source));
    return code;
}

void CodeReader::read_baseline(const Object& object, const Hints& hints, Code& code) {
    const Layout& layout = heap_.layout;
    Object bytecode = heap_.read(object.field(layout.deoptimization_data));
    if (bytecode.type == layout.types.interpreter_data)
        bytecode = heap_.read(bytecode.field(Layout::wrapped));
    verify(bytecode.type == layout.types.bytecode, "baseline code has bytecode");
    CodeMap& map = code.map.emplace(start_map(bytecode, hints, code));

    const std::vector<PositionRow> positions = functions_.positions_in(bytecode);
    if (positions.empty() || layout.bytecode_sizes.empty()) return;
    map.add_row(0, map.site_of(positions[0].source));
    for (const BaselineRow& row : decode_baseline_offsets(
             heap_.byte_array(object.field(layout.code_positions)),
             heap_.memory.bytes(address_of(bytecode.self, layout.bytecode_data),
                                small_integer(bytecode.field(Layout::array_length))),
             layout.bytecode_sizes))
        map.add_row(row.offset, map.site_of(position_at(positions, row.bytecode_offset)));
}

const Function& CodeReader::function_of(Deoptimization& data, int32_t literal) {
    if (const auto known = data.functions.find(literal); known != data.functions.end())
        return known->second;
    verify(uint32_t(literal) < data.literals.size(), "an inlined function is a literal");
    Function function = functions_.read(as_strong(data.literals[literal]));
    return data.functions.emplace(literal, std::move(function)).first->second;
}

// Each inlining has the position of its call, and the function's index among the literals.
void CodeReader::map_by_positions(const Object& object, Deoptimization& data, Code& code) {
    const Layout& layout = heap_.layout;
    CodeMap& map = *code.map;
    const std::vector<uint8_t> inlinings =
        heap_.byte_array(data.field(layout.deoptimization.inlinings));
    for (Cursor cursor(inlinings, std::endian::native); !cursor.at_end(); cursor.skip(4)) {
        const CodeMap::Site call = map.site_of(SourcePosition::unpack(cursor.u64()));
        map.add_inlining(function_of(data, cursor.read<int32_t>()), call);
    }
    for (const PositionRow& row : decode_positions(
             heap_.byte_array(object.field(layout.code_positions)), layout.position_format))
        map.add_row(row.offset, map.site_of(row.source));
}

// The exits are in the order of the entries, and those for calls come last.
void CodeReader::add_turbofan_exits(const Deoptimization& data, Code& code) const {
    constexpr uint32_t exit_size = 4;
    const auto& indexes = heap_.layout.deoptimization;
    const uint32_t first_exit = small_integer(data.field(indexes.first_exit));
    for (uint32_t entry = small_integer(data.field(indexes.eager_count));
         entry < data.entry_count(); ++entry)
        code.returns_by_exit[first_exit + entry * exit_size] = data.offset_of(entry);
}

void CodeReader::read_optimised(const Object& object, bool is_maglev, Code& code) {
    const Layout& layout = heap_.layout;
    const auto& indexes = layout.deoptimization;
    const Tagged array = object.field(layout.deoptimization_data);
    Deoptimization data{heap_.array(array), {}, indexes.first_entry};
    data.field(indexes.first_entry - 1);
    data.literals = heap_.array(data.field(indexes.literals));
    code.witnesses.push_back({address_of(array, Layout::array_data + indexes.id * sizeof(Tagged)),
                              data.field(indexes.id)});

    const Object shared = heap_.read(data.field(indexes.shared));
    code.shared =
        shared.type == layout.types.shared_wrapper ? shared.field(Layout::wrapped) : shared.self;
    const Function& own = data.functions.emplace(-1, functions_.read(code.shared)).first->second;
    code.map.emplace(own, own.script->line_at(own.start));

    if (!is_maglev) {
        add_turbofan_exits(data, code);
        return map_by_positions(object, data, code);
    }
    const std::vector<Safepoint> safepoints = read_safepoints(object, code);
    for (const Safepoint& call : safepoints) code.returns_by_exit[call.exit] = call.return_offset;
    if (layout.translations)
        map_by_translations(data, safepoints, code);
    else
        map_by_positions(object, data, code);
}

Code CodeReader::read_code(const Object& object, Tagged header, const Hints& hints) {
    constexpr uint32_t kind_mask = 15;
    const Layout& layout = heap_.layout;
    Code code{.start = address_of(header, layout.code.header_size),
              .size = object.u32(layout.code.size),
              .witnesses = {witness(object, layout.deoptimization_data)}};
    code.witnesses.push_back(layout.code.stream
                                 ? Witness{address_of(header, Layout::wrapped), object.self}
                                 : witness(object, layout.code.size));

    // Maglev and TurboFan follow the baseline compiler.
    const uint32_t kind = object.u32(layout.code.flags) & kind_mask;
    if (kind == layout.code.baseline_kind) {
        code.kind = Code::Kind::baseline;
        read_baseline(object, hints, code);
    } else if (kind > layout.code.baseline_kind) {
        code.kind = Code::Kind::optimised;
        read_optimised(object, kind == layout.code.baseline_kind + 1, code);
    } else if (kind == layout.regexp_kind) {
        code.kind = Code::Kind::regexp;
    }
    return code;
}

// Instructions are in their Code, or in a stream that points to it and that it points to.
std::optional<Object> CodeReader::code_of_header(Tagged header, Tagged map) {
    const Layout& layout = heap_.layout;
    std::optional<Object> object = heap_.type_by_map(map) ? heap_.find(header) : std::nullopt;
    if (object && layout.code.stream) object = heap_.find(object->field(Layout::wrapped));
    const bool is_code = object && object->type == layout.types.code &&
                         (!layout.code.stream || object->field(layout.code.stream) == header);
    return is_code ? object : std::nullopt;
}

// Few instructions look like the address of a map, so the nearest that does is the header.
std::optional<Code> CodeReader::read_around(uint64_t pc, const Hints& hints) {
    constexpr uint64_t page_size = 4096, alignment = 16, largest_code = 2 << 20;
    const Layout& layout = heap_.layout;
    std::array<uint8_t, page_size> page;
    const uint64_t nearest = (pc - layout.code.header_size) & -alignment;
    for (uint64_t at = nearest; nearest - at < largest_code; at -= alignment) {
        if ((at == nearest || (at + alignment) % page_size == 0) &&
            heap_.memory.read_some(at & -page_size, page) < page_size)
            break;
        const auto word = load<Tagged>(&page[at % page_size], std::endian::native);
        const std::optional<Object> object =
            is_object(word) ? code_of_header(at + 1, word) : std::nullopt;
        if (!object) continue;
        const uint64_t size = object->u32(layout.code.size);
        if (size > largest_code || pc - at - layout.code.header_size >= size) break;
        return read_code(*object, at + 1, hints);
    }
    return std::nullopt;
}

Bytes CodeReader::instructions_of(Code& code) const {
    if (code.instructions.empty()) code.instructions = heap_.memory.bytes(code.start, code.size);
    return code.instructions;
}

} // namespace perfplug::js
