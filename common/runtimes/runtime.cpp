// SPDX-License-Identifier: MIT
#include "common/runtimes/runtime.h"

#include "common/runtimes/loaded-runtime.h"

namespace perfplug {

extern const Runtime deno, julia, lua, lua51, tcl, gnu_r, bash;
extern const Runtime go, hotspot, v8, cpython, ruby, php, coreclr, beam, luajit, perl, rust;

// The first that fits counts. Deno has V8, LuaJIT has the functions of Lua 5.1, and any may have
// parts that are written in Rust.
std::span<const Runtime* const> all_runtimes() {
    static constexpr const Runtime* all[] = {&go,  &hotspot, &deno, &v8,     &cpython, &ruby,
                                             &php, &coreclr, &beam, &luajit, &perl,    &julia,
                                             &lua, &lua51,   &tcl,  &gnu_r,  &bash,    &rust};
    return all;
}

const Runtime* runtime_in(const ElfView& elf) {
    for (const Runtime* runtime : all_runtimes())
        if (runtime->is_in(elf)) return runtime;
    return nullptr;
}

const Runtime* runtime_owning(std::string_view jit_name) {
    for (const Runtime* runtime : all_runtimes())
        if (runtime->owns_jit_name && runtime->owns_jit_name(jit_name)) return runtime;
    return nullptr;
}

std::optional<JitFunction> jit_function_named(std::string_view jit_name) {
    const Runtime* runtime = runtime_owning(jit_name);
    return runtime && runtime->jit_function ? runtime->jit_function(jit_name) : std::nullopt;
}

const Runtime* runtime_with_table(const ElfView& elf) {
    for (const Runtime* runtime : all_runtimes())
        if (runtime->read_table && runtime->is_in(elf)) return runtime;
    return nullptr;
}

std::unique_ptr<FunctionTable> read_function_table(const ElfView& elf) {
    const Runtime* runtime = runtime_with_table(elf);
    return runtime ? runtime->read_table(elf) : nullptr;
}

bool section_holds(const ElfView& elf, std::string_view name, std::string_view text) {
    const Bytes bytes = elf.contents_of(name);
    return !bytes.empty() && memmem(bytes.data(), bytes.size(), text.data(), text.size());
}

std::optional<ElfSymbol> find_symbol(const ElfView& elf, std::string_view name) {
    // Few files have the name at all, which their strings show far sooner than their symbols.
    const auto has_name = [&](const Section& table) {
        if (table.header.sh_link >= elf.sections().size()) return false;
        const Bytes names = elf.contents(elf.sections()[table.header.sh_link]);
        return !names.empty() && memmem(names.data(), names.size(), name.data(), name.size());
    };
    for (const uint32_t type : {SHT_DYNSYM, SHT_SYMTAB})
        if (const Section* table = elf.section_of_type(type); table && has_name(*table))
            for (const ElfSymbol& symbol : elf.symbols(*table))
                if (symbol.name == name && symbol.section != SHN_UNDEF) return symbol;
    return std::nullopt;
}

bool defines_symbol(const ElfView& elf, std::string_view name) {
    return find_symbol(elf, name).has_value();
}

void require_known_machine(const ElfView& elf) {
    if ((elf.machine() != EM_X86_64 && elf.machine() != EM_AARCH64) || elf.word_size() != 8)
        fail("it can be read only on x86-64 and arm64");
}

} // namespace perfplug
