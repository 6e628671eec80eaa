// SPDX-License-Identifier: MIT
#include "plugins/explain/explained-file.h"

#include <unistd.h>

#include "arch/arch-list.h"
#include "common/base/file.h"
#include "common/check/static-library.h"
#include "common/symbols/decompress.h"
#include "plugins/explain/object-linker.h"

namespace perfplug {
namespace {

std::string content_of(const std::string& path) {
    constexpr uint64_t largest_packed_file = uint64_t{8} << 30;
    return read_all(open_regular_file(path), path, largest_packed_file);
}

ElfFile open_member(const std::string& path, size_t bracket) {
    const std::string library = path.substr(0, bracket), content = content_of(library);
    const std::string name = path.substr(bracket + 1, path.size() - bracket - 2);
    const Bytes bytes = bytes_of(content.data(), content.size());
    if (!check::is_archive(bytes)) fail("{}: not a static library", library);
    for (const check::LibraryMember& member : check::read_archive(bytes)) {
        if (member.name != name) continue;
        if (!member.is_outside)
            return ElfFile::from_memory({member.bytes.begin(), member.bytes.end()}, path);
        return ElfFile::open(
            name.starts_with('/') ? name : library.substr(0, library.rfind('/') + 1) + name);
    }
    fail("{} has no member {}", library, name);
}

// Empty for a plain linked file.
std::optional<ElfFile> open_unless_plain(const std::string& path) {
    if (const size_t bracket = path.rfind('(');
        bracket != path.npos && path.ends_with(')') && access(path.c_str(), F_OK) != 0)
        return open_member(path, bracket);
    uint8_t start[8] = {};
    if (pread(open_regular_file(path).get(), start, sizeof start, 0) > 0) {
        if (check::is_archive(start))
            fail("{0}: a static library; name a member, as '{0}(a.o)'", path);
        if (is_compressed_data(text_of(start))) {
            const std::string content = content_of(path);
            return ElfFile::from_memory(decompress(bytes_of(content.data(), content.size()), path),
                                        path);
        }
    }
    ElfFile file = ElfFile::open(path);
    return file->type() == ET_REL ? std::optional(std::move(file)) : std::nullopt;
}

} // namespace

ExplainedFile::ExplainedFile(Host host, const std::string& path) : file_(open_unless_plain(path)) {
    if (!file_) {
        code_ = index_of(&host.open_binary(path.c_str()));
    } else if (const Arch* arch = arch_for(file_->view().machine())) {
        is_object_ = file_->view().type() == ET_REL;
        try {
            if (is_object_) file_.emplace(link_object(*file_, *arch));
        } catch (const Error& error) {
            fail("{}: {}", path, error.what());
        }
        code_ = &own_code_.emplace(*arch, file_->view());
    }
    if (!code_) fail("{}: there is no repair rule for its architecture", path);
}

} // namespace perfplug
