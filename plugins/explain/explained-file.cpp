// SPDX-License-Identifier: MIT
#include "plugins/explain/explained-file.h"

#include "common/base/file.h"
#include "common/check/static-library.h"
#include "common/symbols/file-search.h"

namespace perfplug {
namespace {

ElfFile open_member(const std::string& path, size_t bracket) {
    constexpr uint64_t largest_library = uint64_t{8} << 30;
    const std::string library = path.substr(0, bracket);
    const std::string content = read_regular_file(library, largest_library);
    const std::string name = path.substr(bracket + 1, path.size() - bracket - 2);
    const Bytes bytes = bytes_of(content);
    if (!check::is_archive(bytes)) fail("{}: not a static library", library);
    for (const check::LibraryMember& member : check::read_archive(bytes)) {
        if (member.name != name) continue;
        if (!member.is_outside)
            return ElfFile::from_memory({member.bytes.begin(), member.bytes.end()}, path);
        return ElfFile::open(name.starts_with('/') ? name : folder_part(library) + name);
    }
    fail("{} has no member {}", library, name);
}

// Empty for a linked file that the host can open.
std::optional<ElfFile> open_unless_plain(const std::string& path) {
    if (const size_t bracket = path.rfind('(');
        bracket != path.npos && path.ends_with(')') && access(path.c_str(), F_OK) != 0)
        return open_member(path, bracket);
    if (check::is_archive(bytes_of(read_at(open_regular_file(path), 0, 8))))
        fail("{0}: a static library; name a member, as '{0}(a.o)'", path);
    ElfFile file = FileSearch({}).open(path);
    return file->type() == ET_REL ? std::optional(std::move(file)) : std::nullopt;
}

} // namespace

ExplainedFile::ExplainedFile(Host host, const std::string& path) : file_(open_unless_plain(path)) {
    if (!file_) {
        code_ = index_of(&host.open_binary(path.c_str()));
    } else if (const Arch* arch = arch_for(file_->view().machine())) {
        const ElfView& elf = file_->view();
        try {
            if (elf.type() == ET_REL && (arch->abi.relocations.empty() || elf.word_size() != 8))
                fail("it is not linked, so its CFI has no addresses; link it, as with ld -shared");
            verify_layout(elf);
            code_ = &image_.emplace(*arch, elf, nullptr).index();
        } catch (const Error& error) {
            fail("{}: {}", path, error.what());
        }
    }
    if (!code_) fail("{}: there is no repair rule for its architecture", path);
}

} // namespace perfplug
