// SPDX-License-Identifier: MIT
#include "common/advice/binary-facts.h"

#include "common/base/file.h"

namespace perfplug {
namespace {

// It is the program's own, where most of a static file may be a library's.
const Function* main_of(const BinaryIndex& code) {
    const std::vector<ElfSymbol>& symbols = code.functions().symbols();
    const auto main = std::ranges::find(symbols, "main", &ElfSymbol::name);
    return main == symbols.end() ? nullptr : code.functions().at(main->value);
}

} // namespace

std::optional<bool> calls_from_a_frame(const BinaryIndex& code, const Function* function) {
    if (!function) return std::nullopt;
    const std::vector<Exit>& exits = code.exits(*function);
    const auto call = std::ranges::find_if(exits, &Exit::return_address);
    if (call == exits.end()) return std::nullopt;
    return call->state == FrameState::framed;
}

bool is_built_with_frame_pointers(const BinaryIndex& code) {
    if (code.table()) return true;
    const std::optional<bool> in_main = calls_from_a_frame(code, main_of(code));
    return in_main ? *in_main : !code.omits_frame_pointers();
}

bool is_built_with_unwind_tables(const BinaryIndex& code) {
    if (const Function* main = main_of(code)) return code.cfi().row_at(main->start).has_value();
    constexpr uint64_t probes = 16;
    const Section* text = code.elf().section(".text");
    uint64_t covered = 0;
    for (uint64_t i = 0; text && i < probes; ++i)
        covered +=
            code.cfi().row_at(text->header.sh_addr + text->header.sh_size / probes * i).has_value();
    return 2 * covered > probes;
}

Absence why_absent(const std::string& path, const Setup& setup) {
    const std::string here = setup.symfs + path;
    if (setup.symfs.empty() && !setup.is_this_host) return Absence::elsewhere;
    if (!is_regular_file(here)) return setup.symfs.empty() ? Absence::gone : Absence::not_in_symfs;
    try {
        const std::string magic = read_at(open_regular_file(here), 0, SELFMAG);
        if (magic.size() == SELFMAG && magic != ELFMAG) return Absence::not_elf;
    } catch (const Error&) {
        return Absence::forbidden;
    }
    return setup.symfs.empty() ? Absence::replaced : Absence::not_in_symfs;
}

} // namespace perfplug
