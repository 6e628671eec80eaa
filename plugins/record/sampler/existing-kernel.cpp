// SPDX-License-Identifier: MIT
#include <fstream>

#include "common/symbols/running-kernel.h"
#include "common/symbols/symbol-lines.h"
#include "plugins/record/bpf/copier-program.h"
#include "plugins/record/sampler/prologue.h"

#ifdef HAVE_LIBBPF
#include "common/bpf-utils/loaded-programs.h"
#endif

namespace perfplug::record {
namespace {

constexpr int32_t kernel_pid = -1;

// The map is named after a symbol whose address is its offset, by which readers undo KASLR. To a
// user who may not see them, all addresses are 0.
void describe_kernel_text(RecordMaker& maker, ByteBuilder& stream) {
    MapRecord text{.pid = kernel_pid, .tid = 0, .path = {}, .build_id = running_kernel_build_id()};
    std::string name = "[kernel.kallsyms]_text";
    std::ifstream symbols("/proc/kallsyms");
    for (std::string line; std::getline(symbols, line);) {
        if (!line.ends_with("text")) continue;
        SymbolLines words(line);
        words.next();
        const uint64_t address = words.hex_number().value_or(0);
        words.word(); // its type
        if (words.rest() == "_etext") text.size = address - text.start;
        if (words.rest() == "_etext" || address == 0) break;
        if (words.rest() != "_text" && (words.rest() != "_stext" || text.start)) continue;
        text.start = text.offset = address;
        name = fmt::format("[kernel.kallsyms]{}", words.rest());
    }
    text.path = name;
    stream.append(maker.map(text, PERF_RECORD_MISC_KERNEL));
}

// Each line of modules.dep starts with a path, such as kernel/fs/fuse/virtio-fs.ko.xz, and a colon.
std::map<std::string, std::string, std::less<>> module_files() {
    const std::string folder = "/lib/modules/" + running_kernel_release();
    std::map<std::string, std::string, std::less<>> files;
    std::ifstream dependencies(folder + "/modules.dep");
    for (std::string line; std::getline(dependencies, line);) {
        line.resize(std::min(line.find(':'), line.size()));
        std::string name(base_name(line).substr(0, base_name(line).find('.')));
        std::ranges::replace(name, '-', '_');
        files[name] = line.starts_with('/') ? line : folder + '/' + line;
    }
    return files;
}

// Each line: name, size, use count, users, state and address.
void describe_modules(RecordMaker& maker, ByteBuilder& stream) {
    std::string modules = text_of_file("/proc/modules");
    if (modules.empty()) return;
    const auto files = module_files();
    for (SymbolLines lines(modules); lines.next();) {
        const std::string_view name = lines.word();
        const uint64_t size = parse_number<uint64_t>(lines.word()).value_or(0);
        for (int skipped = 0; skipped < 3; ++skipped) lines.word();
        const uint64_t start = lines.hex_number().value_or(0);
        if (start == 0) continue;
        const auto file = files.find(name);
        const std::string path = file == files.end() ? fmt::format("[{}]", name) : file->second;
        stream.append(maker.map({.pid = kernel_pid,
                                 .tid = 0,
                                 .start = start,
                                 .size = size,
                                 .path = path,
                                 .build_id = loaded_module_build_id(name)},
                                PERF_RECORD_MISC_KERNEL));
    }
}

} // namespace

void describe_kernel(RecordMaker& maker, ByteBuilder& stream) {
    describe_kernel_text(maker, stream);
    describe_modules(maker, stream);
}

#ifdef HAVE_LIBBPF
// Under the names that the kernel gives them.
void describe_bpf_programs(RecordMaker& maker, ByteBuilder& stream) try {
    for (const uint32_t id : bpf::loaded_program_ids()) {
        const std::optional<bpf::LoadedProgram> loaded = bpf::fetch_program(id);
        if (!loaded || is_our_program(loaded->program.name())) continue;
        const bpf::Program& program = loaded->program;
        for (const bpf::Subprogram& function : program.functions()) {
            const std::string_view name = *function.name ? function.name : program.name();
            const std::string tag = function.tag.empty() ? program.tag() : to_hex(function.tag);
            stream.append(maker.bpf_symbol(
                function.address, function.size,
                fmt::format("bpf_prog_{}{}{}", tag, name.empty() ? "" : "_", name)));
        }
        stream.append(maker.bpf_load(id, program.info().tag));
    }
} catch (const Error&) {
    return; // that takes CAP_SYS_ADMIN
}
#else
void describe_bpf_programs(RecordMaker&, ByteBuilder&) {}
#endif

} // namespace perfplug::record
