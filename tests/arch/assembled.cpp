// SPDX-License-Identifier: MIT
#include "tests/arch/assembled.h"

#include <deque>
#include <filesystem>

#include "common/base/text.h"
#include "common/machine/arch.h"

namespace perfplug::test {
namespace {

constexpr std::string_view macros = R"(
    .macro FUNCTION name
        .text
        .p2align 4
        .type \name, @function
    \name:
        .cfi_startproc
    .endm
    .macro END name
        .cfi_endproc
        .size \name, . - \name
    .endm
    .globl _start
)";

ElfFile assemble(const Target& target, std::string_view source) {
    std::string folder = std::filesystem::temp_directory_path() / "perfplug-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder.data()));
    const std::string command =
        fmt::format("cd '{0}' && {1}as {2} -o a.o && {1}ld {3} -o a a.o", folder, target.prefix,
                    target.assembler_flags, target.linker_flags);
    FILE* assembler = popen(command.c_str(), "w");
    fmt::print(assembler, "{}{}{}\n", macros, target.preamble, source);
    ck_assert_msg(pclose(assembler) == 0, "%s failed", command.c_str());
    ElfFile file = ElfFile::open(folder + "/a");
    std::filesystem::remove_all(folder);
    return file;
}

} // namespace

Assembled::Assembled(const Target& target, std::string_view source)
    : file_(assemble(target, source)),
      code_(*arch_for(file_->machine()), file_.view()),
      labels_(file_->symbols(*file_->section(".symtab"))) {
    std::erase_if(labels_, [](const ElfSymbol& label) {
        return label.name.empty() || label.name.starts_with('$') || label.section == SHN_UNDEF;
    });
    for (ElfSymbol& label : labels_)
        label.value = code_.arch().abi.entry_point(file_.view(), label.value);
}

// Linkers name their stubs like "0000001a.plt_call.puts", so the end of a name will do.
uint64_t Assembled::address_of(std::string_view label) const {
    for (const ElfSymbol& symbol : labels_)
        if (symbol.name == label || symbol.name.ends_with(fmt::format(".{}", label)))
            return symbol.value;
    const Section* section = file_->section(label);
    ck_assert_msg(section, "no label %s", std::string(label).c_str());
    return section->header.sh_addr;
}

FrameFacts Assembled::entry_at(std::string_view label, bool is_return_address) {
    FrameFacts entry;
    entry.is_zero = label == "0";
    entry.is_in_vdso = entry.may_be_return_address = label == "[vdso]";
    if (label == "[jit]" || label == "[uprobes]") {
        entry.backing =
            label == "[jit]" ? FrameFacts::Backing::jit : FrameFacts::Backing::return_probe;
        entry.may_be_return_address = true;
    }
    if (entry.is_zero || entry.may_be_return_address || label == "noise") return entry;
    return FrameFacts::at(code_, address_of(label), is_return_address);
}

std::string Assembled::name_of(const InferredFrame& frame) const {
    for (const ElfSymbol& symbol : labels_)
        if (symbol.value == frame.site.address &&
            symbol.type == (frame.is_return_address ? STT_NOTYPE : STT_FUNC))
            return fmt::format("({}{})", frame.is_return_address ? "" : "in ", symbol.name);
    return fmt::format("({:#x})", frame.site.address);
}

std::string Assembled::repair(std::string_view chain, const SampleFacts& facts) {
    const std::vector<std::string_view> labels = split(chain, ' ');
    std::deque<FrameFacts> entries;
    std::vector<const FrameFacts*> recorded;
    recorded.reserve(labels.size());
    for (const std::string_view label : labels)
        recorded.push_back(&entries.emplace_back(entry_at(label, !entries.empty())));
    Subchain subchain;
    subchain.frames = recorded;
    if (!facts.link.empty()) subchain.link = &entries.emplace_back(entry_at(facts.link, true));
    subchain.may_skid = facts.may_skid;
    subchain.is_at_depth_limit = facts.at_depth_limit;
    subchain.is_probe_hit = facts.is_probe_hit;
    subchain.kernel_version = facts.kernel_version;
    subchain.paths = &paths_;
    const Arch& arch = code_.arch();
    (facts.in_kernel ? arch.repair.repair_kernel_chain : arch.repair.repair_user_chain)(subchain);
    verdict_ = subchain.verdict;

    std::string result;
    const auto print = [&](std::string_view word) { (result += ' ') += word; };
    subchain.write(
        [&](uint32_t first, uint32_t end) {
            std::for_each(labels.begin() + first, labels.begin() + end, print);
        },
        [&](const Subchain::Edit& edit) {
            switch (edit.kind) {
            case Subchain::Edit::Kind::add_link: return print(facts.link);
            case Subchain::Edit::Kind::add_inferred: return print(name_of(*edit.inferred));
            case Subchain::Edit::Kind::add_missing: return print("[missing]");
            default: return print("[truncated]");
            }
        });
    return std::string(trim(result));
}

} // namespace perfplug::test
