// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/layout.h"

#include <map>

namespace perfplug::js {
namespace {

// From translation-opcode.h.
constexpr TranslationFormat translations_12_4{"5333213432103311111111111111111101111121", 12};
constexpr TranslationFormat translations_13_6{"643321343331003311101111111111111111101111121", 14};

constexpr Release releases[] = {
    {10, 2, 16, 24, 32, 3},
    {11, 3, 16, 24, 32, 3},
    {12, 4, 8, 16, 24, 3, PositionFormat::signed_offsets, 0, &translations_12_4},
    {13, 6, 8, 16, 24, 3, PositionFormat::signed_offsets, 4, &translations_13_6},
    {14, 1, 8, 16, 24, 3, PositionFormat::flagged_offsets, 4},
    {14, 6, 8, 16, 24, 4, PositionFormat::flagged_offsets, 4},
};

constexpr std::string_view constant_prefix = "v8dbg_";
constexpr std::string_view major_symbol = "_ZN2v88internal7Version6major_E";
constexpr std::string_view minor_symbol = "_ZN2v88internal7Version6minor_E";
constexpr std::string_view sizes_symbol = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";

// The data of a file's symbols that describe V8.
class Constants {
public:
    explicit Constants(const ElfView& elf) : elf_(elf) {
        add(SHT_DYNSYM);
        if (!data_.contains(sizes_symbol)) add(SHT_SYMTAB);
    }

    Bytes data(std::string_view symbol) const {
        const auto found = data_.find(symbol);
        return found == data_.end() ? Bytes() : found->second;
    }
    // One that is not in the file's bytes is in its .bss.
    int value(Bytes data) const { return data.size() < 4 ? 0 : Cursor(data, elf_.order()).u32(); }

    // A name that ends in "__" lacks only the type, whose spelling changes.
    std::optional<int> find(std::string_view name) const {
        const std::string symbol = std::string(constant_prefix).append(name);
        const auto next = data_.lower_bound(symbol);
        const bool is_found =
            next != data_.end() &&
            (name.ends_with("__") ? next->first.starts_with(symbol) : next->first == symbol);
        return is_found ? std::optional(value(next->second)) : std::nullopt;
    }
    int get(std::string_view name) const {
        const std::optional<int> found = find(name);
        if (!found) fail("its V8 was built without the constant {}{}", constant_prefix, name);
        return *found;
    }
    unsigned field(std::string_view name) const { return get(fmt::format("class_{}__", name)); }
    int type(std::string_view name) const {
        return find(fmt::format("type_{}__", name)).value_or(-1);
    }

private:
    void add(uint32_t section_type) {
        for (const ElfSymbol& symbol : elf_.symbols_in(section_type))
            if (symbol.section != SHN_UNDEF &&
                (symbol.name.starts_with(constant_prefix) || symbol.name == major_symbol ||
                 symbol.name == minor_symbol || symbol.name == sizes_symbol)) {
                const Bytes bytes = elf_.bytes_at(symbol.value);
                data_[symbol.name] = bytes.first(std::min<uint64_t>(bytes.size(), symbol.size));
            }
    }

    const ElfView& elf_;
    std::map<std::string_view, Bytes> data_;
};

const Release& release_of(const Constants& constants) {
    if (constants.get("TaggedSize") != sizeof(uint64_t)) fail("its V8 has 32-bit pointers");
    const int major = constants.value(constants.data(major_symbol));
    const int minor = constants.value(constants.data(minor_symbol));
    for (const Release& release : releases)
        if (release.major == major && release.minor == minor) return release;
    fail("we don't know its V8 {}.{}", major, minor);
}

void read_types(const Constants& constants, Layout& layout) {
    const auto type = [&](std::string_view name) { return constants.type(name); };
    layout.types = {
        .map = type("Map"),
        .code = type("Code"),
        .bytecode = type("BytecodeArray"),
        .interpreter_data = type("InterpreterData"),
        .shared = type("SharedFunctionInfo"),
        .shared_wrapper = type("SharedFunctionInfoWrapper"),
        .scope = type("ScopeInfo"),
        .script = type("Script"),
        .feedback = type("FeedbackVector"),
        .first_non_string = constants.get("FirstNonstringType"),
        .byte_arrays = {type("ByteArray"), type("TrustedByteArray")},
        .arrays = {type("FixedArray"), type("TrustedFixedArray"), type("ProtectedFixedArray")},
        .weak_arrays = {type("WeakFixedArray"), type("TrustedWeakFixedArray")},
        .uncompiled = {type("UncompiledDataWithPreparseData"),
                       type("UncompiledDataWithPreparseDataAndJob"),
                       type("UncompiledDataWithoutPreparseData"),
                       type("UncompiledDataWithoutPreparseDataWithJob")}};
}

void read_code(const Constants& constants, Layout& layout) {
    layout.code.baseline_kind = constants.get("CodeKindBaseline");
    if (layout.major == 11) { // whose constants were not kept up while Code was split in two
        layout.code.flags = 48;
        layout.code.size = 56;
    } else {
        layout.code.flags = constants.field("Code__flags");
        layout.code.size = constants.field("Code__instruction_size");
    }
    const bool has_streams = layout.major > 10;
    layout.code.stream = has_streams ? 32 : 0;
    layout.code.header_size = constants.field(has_streams ? "InstructionStream__instruction_start"
                                                          : "Code__instruction_start");

    const unsigned inlinings =
        constants.find("DeoptimizationDataInliningPositionsIndex").value_or(7);
    layout.deoptimization = {
        .literals = unsigned(constants.find("DeoptimizationDataLiteralArrayIndex").value_or(2)),
        .id = inlinings - 2,
        .shared = inlinings - 1,
        .inlinings = inlinings,
        .first_exit = inlinings + 1,
        .eager_count = inlinings + 2,
        .first_entry = inlinings + 4};
}

} // namespace

Layout::Layout(const ElfView& elf) {
    const Constants constants(elf);
    static_cast<Release&>(*this) = release_of(constants);
    read_types(constants, *this);
    read_code(constants, *this);
    frame = {.context_or_marker = constants.get("off_fp_context_or_frame_type"),
             .function = constants.get("off_fp_function"),
             .bytecode = constants.get("off_fp_bytecode_array"),
             .bytecode_offset = constants.get("off_fp_bytecode_offset"),
             // Before V8 12, only a baseline frame has it, and in place of that offset.
             .feedback = constants.get("off_fp_bytecode_offset") - (major < 12 ? 0 : 8),
             .wasm_marker = constants.get("frametype_WasmFrame"),
             .regexp_marker = constants.find("frametype_IrregexpFrame").value_or(-1),
             .bytecode_register = unsigned(constants.get("InterpreterBytecodeArrayRegister")),
             .offset_register = unsigned(constants.get("InterpreterBytecodeOffsetRegister"))};
    string = {.length = constants.field("String__length"),
              .characters = constants.field("SeqOneByteString__chars"),
              .first = constants.field("ConsString__first"),
              .second = constants.field("ConsString__second"),
              .parent = constants.field("SlicedString__parent"),
              .offset = constants.field("SlicedString__offset"),
              .actual = constants.field("ThinString__actual")};

    instance_type = constants.field("Map__instance_type");
    function_shared = constants.field("JSFunction__shared");
    name_or_scope = constants.field("SharedFunctionInfo__name_or_scope_info");
    shared_script = constants.field(major < 12 ? "SharedFunctionInfo__script_or_debug_info"
                                               : "SharedFunctionInfo__script");
    script_name = constants.field("Script__name");
    script_source = constants.field("Script__source");
    bytecode_data = constants.field("BytecodeArray__data");
    uncompiled_start = constants.field("UncompiledData__start_position");
    scope_locals = 1 + constants.get("scopeinfo_idx_first_vars");
    has_fixed_positions = major >= 13;
    bytecode_sizes = constants.data(sizes_symbol);
}

} // namespace perfplug::js
