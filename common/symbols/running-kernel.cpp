// SPDX-License-Identifier: MIT
#include "common/symbols/running-kernel.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "common/base/file.h"
#include "common/base/text.h"

namespace perfplug {
namespace {

const ElfW(Ehdr) * vdso_header() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands the address over as a number
    return reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
}

std::string build_id_in_notes(const std::string& path) try {
    const std::string notes = text_of_file(path);
    // Each note: the sizes of its owner's name and of its content, its type, then those two.
    for (Cursor cursor(bytes_of(notes), std::endian::native);;) {
        const auto padded = [](uint64_t size) { return (size + 3) & ~uint64_t{3}; };
        const uint32_t owner_size = cursor.u32(), size = cursor.u32(), type = cursor.u32();
        const std::string_view owner = cursor.padded_text(padded(owner_size));
        const Bytes content = cursor.take(padded(size)).first(size);
        if (owner == ELF_NOTE_GNU && type == NT_GNU_BUILD_ID) return to_hex(content);
    }
} catch (const Error&) {
    return "";
}

} // namespace

std::string running_kernel_build_id() {
    return build_id_in_notes("/sys/kernel/notes");
}

std::string loaded_module_build_id(std::string_view name) {
    return build_id_in_notes(fmt::format("/sys/module/{}/notes/.note.gnu.build-id", name));
}

std::string running_kernel_release() {
    utsname system{};
    uname(&system);
    return system.release;
}

uint16_t running_machine() {
    return vdso_header() ? vdso_header()->e_machine : EM_NONE;
}

std::optional<ElfFile> own_vdso() {
    const auto* header = vdso_header();
    if (!header) return std::nullopt;
    // The whole file is mapped, and its section headers come last.
    const Bytes image =
        bytes_of(header, header->e_shoff + size_t{header->e_shnum} * header->e_shentsize);
    return ElfFile::from_memory({image.begin(), image.end()}, "[vdso]");
}

} // namespace perfplug
