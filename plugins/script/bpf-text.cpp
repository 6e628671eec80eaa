// SPDX-License-Identifier: MIT
#include "config.h"
#include "plugins/script/header-text.h"

#ifdef HAVE_LIBBPF

#include "common/base/text.h"
#include "common/bpf-utils/stored-programs.h"

namespace perfplug {
namespace {

// Named as in kallsyms.
std::string function_text(const bpf::Subprogram& function, std::string_view name) {
    return fmt::format("bpf_prog_{}{}{} addr 0x{:x} size {}\n", to_hex(function.tag),
                       name.empty() ? "" : "_", printable(name), function.address, function.size);
}

} // namespace

std::string bpf_programs_text(Bytes info_section, Bytes btf_section, std::endian order) {
    std::string text;
    for (const auto& [id, program] :
         bpf::read_stored_programs(info_section, btf_section, order).by_id) {
        const std::span<const bpf::Subprogram> functions = program.functions();
        text += fmt::format("# bpf_prog_info {}:", id);
        if (functions.size() == 1) {
            text += ' ' + function_text(functions[0], program.name());
            continue;
        }
        text += '\n';
        for (size_t i = 0; i < functions.size(); ++i)
            text += fmt::format(
                "# \tsub_prog {}: {}", i,
                function_text(functions[i], *functions[i].name ? functions[i].name : "F"));
    }
    return text;
}

} // namespace perfplug

#else

std::string perfplug::bpf_programs_text(Bytes, Bytes, std::endian) {
    return "";
}

#endif
