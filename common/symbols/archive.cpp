// SPDX-License-Identifier: MIT
#include "common/symbols/archive.h"

namespace perfplug {
namespace {

constexpr uint64_t longest_search = uint64_t{4} << 30;
constexpr unsigned most_false_starts = 1000;

// A zip entry's data follows its local header: 26 bytes that start with the signature, the lengths
// of the name and of the extra field, and those two.
std::string_view zip_entry_name(Bytes before) {
    constexpr std::string_view signature = "PK\3\4";
    constexpr size_t lengths_at = 26, fixed_size = 30, longest_header = fixed_size + 2 * 0xffff;
    const Bytes near = before.last(std::min(before.size(), longest_header));
    const size_t at = text_of(near).rfind(signature);
    if (at == signature.npos || near.size() - at < fixed_size) return {};
    Cursor header(near.subspan(at + lengths_at), std::endian::little);
    const size_t name_size = header.u16(), extra_size = header.u16();
    return name_size + extra_size == header.remaining() ? header.padded_text(name_size) : "";
}

} // namespace

void Archive::examine(uint64_t start) {
    const Bytes bytes = image_->bytes();
    searched_ = start + 1;
    try {
        const ElfFile file = ElfFile::inside(image_, start, bytes.size() - start, path_);
        if (file->type() != ET_DYN && file->type() != ET_EXEC) fail("it can't be loaded");
        const std::string_view name = zip_entry_name(bytes.first(start));
        searched_ = start + file->extent();
        members_.push_back(
            {start, searched_, name.empty() ? fmt::format("@{:#x}", start) : std::string(name)});
    } catch (const Error&) {
        ++false_starts_;
    }
}

const Archive::Member* Archive::member_at(uint64_t offset) {
    const Bytes bytes = image_->bytes();
    if (offset >= bytes.size() || offset >= longest_search) return nullptr;
    const uint64_t end = std::min<uint64_t>(offset + SELFMAG, bytes.size());
    while (searched_ + SELFMAG <= end && false_starts_ < most_false_starts) {
        const void* magic = memmem(&bytes[searched_], end - searched_, ELFMAG, SELFMAG);
        if (magic)
            examine(static_cast<const uint8_t*>(magic) - bytes.data());
        else
            searched_ = end - SELFMAG + 1;
    }
    const auto found = std::ranges::upper_bound(members_, offset, {}, &Member::end);
    return found != members_.end() && found->start <= offset ? &*found : nullptr;
}

ElfFile Archive::open(const Member& member) const {
    return ElfFile::inside(image_, member.start, member.end - member.start,
                           fmt::format("{}!/{}", path_, member.name));
}

} // namespace perfplug
