// SPDX-License-Identifier: MIT
#include "plugins/check/file-checker.h"

#include <cerrno>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/check/check-job.h"
#include "common/check/image.h"
#include "common/check/static-library.h"
#include "common/machine/arch.h"
#include "common/symbols/decompress.h"
#include "common/symbols/file-search.h"

namespace perfplug::check {
namespace {

constexpr uint64_t largest_packed_file = uint64_t{8} << 30;
constexpr size_t magic_size = 8;
constexpr std::string_view boot_image_advice =
    "a kernel's boot image, which has no symbols; check its vmlinux, which is at the top of the "
    "build tree, in Debian's linux-image-VERSION-dbg or in Fedora's kernel-debuginfo";

// x86's bzImage, arm64's Image, a self-unpacking EFI image, or whatever is installed as one.
bool is_boot_image(const FileDescriptor& file, std::string_view path) {
    constexpr std::pair<off_t, std::string_view> marks[] = {
        {0x202, "HdrS"}, {0x38, "ARM\x64"}, {4, "zimg"}};
    return base_name(path).starts_with("vmlinuz") || base_name(path) == "Image.gz" ||
           std::ranges::any_of(marks, [&](const auto& mark) {
               return read_at(file, mark.first, mark.second.size()) == mark.second;
           });
}

bool is_elf(Bytes start) {
    return text_of(start).starts_with(ELFMAG);
}

bool is_bitcode(Bytes start) {
    return text_of(start).starts_with("BC\xc0\xde");
}

// In a folder this goes by name, so as not to unpack all the documentation.
bool is_compressed(const InputPath& input, Bytes start) {
    if (input.is_named) return is_compressed_data(text_of(start));
    return is_packed_module(input.path);
}

class FileChecker {
public:
    FileChecker(const CheckOptions& options, const SearchPlaces& places)
        : options_(options), places_(places) {}

    CheckedInput check(const InputPath& input) && {
        guarded(input.name, [&] { check_path(input, true); });
        return std::move(result_);
    }

private:
    template <class Action>
    void guarded(const std::string& name, const Action& action) {
        try {
            action();
        } catch (const Error& error) {
            result_.files.push_back({name, {}, error.what()});
        }
    }

    void refuse(const std::string& name, std::string reason) {
        result_.files.emplace_back().name = name;
        result_.files.back().report.refusal = std::move(reason);
    }

    void check_path(const InputPath& input, bool may_be_archive) {
        if (!input.error.empty()) throw Error(input.error);
        const FileDescriptor file = open_regular_file(input.path);
        uint8_t magic[magic_size] = {};
        if (pread(file.get(), magic, sizeof magic, 0) < 0)
            fail("{}: {}", input.path, std::strerror(errno));
        if (is_elf(magic)) return check_elf(ElfFile::open(input.path), input.name);
        if (is_bitcode(magic)) return check_member(magic, input.name);

        const bool is_library = may_be_archive && is_archive(magic);
        if (!is_library && is_boot_image(file, input.path)) {
            if (input.is_named) fail("{}: {}", input.path, boot_image_advice);
            result_.warnings.push_back(fmt::format("{}: {}", input.path, boot_image_advice));
            refuse(input.name, "it is a kernel's boot image");
        } else if (is_library || is_compressed(input, magic)) {
            const std::string content = read_all(file, input.path, largest_packed_file);
            const Bytes bytes = bytes_of(content);
            if (is_library) return check_archive(bytes, input);
            check_elf(ElfFile::from_memory(decompress(bytes, input.path), input.path), input.name);
        } else if (input.is_named && text_of(magic) == "PERFILE2") {
            fail("{0}: a recording; to check the files that it names, give -i {0}", input.path);
        } else if (input.is_named) {
            fail("{}: not an ELF file, a static library or a compressed kernel module", input.path);
        } else {
            result_.is_binary = false;
        }
    }

    void check_archive(Bytes bytes, const InputPath& input) {
        std::vector<LibraryMember> members;
        try {
            members = read_archive(bytes);
        } catch (const Error& error) {
            fail("{}: a damaged archive: {}", input.path, error.what());
        }
        const std::string folder = folder_part(input.path);
        for (const LibraryMember& member : members) {
            const std::string name = fmt::format("{}({})", input.name, member.name);
            guarded(name, [&] {
                if (!member.is_outside) return check_member(member.bytes, name);
                // In a folder, the walk comes to the members of a thin archive by itself.
                const std::string path = (member.name.starts_with('/') ? "" : folder) + member.name;
                if (input.is_named) check_path({path, name, true, {}}, false);
            });
        }
    }

    void check_member(Bytes bytes, const std::string& name) {
        if (is_elf(bytes))
            check_elf(ElfFile::from_memory({bytes.begin(), bytes.end()}, name), name);
        else if (is_bitcode(bytes))
            refuse(name, "it holds only LTO bytecode; check the linked file");
        else
            refuse(name, "it is not an ELF file");
    }

    std::optional<ElfFile> find_debug_file(const ElfFile& file) {
        if (file->type() == ET_REL) return std::nullopt;
        SearchOptions options;
        options.places = places_;
        options.warn = [this](const std::string& text) { result_.warnings.push_back(text); };
        return FileSearch(options).find_debug_file(file,
                                                   real_path(file.path()).value_or(file.path()));
    }

    void check_elf(const ElfFile& file, const std::string& name) {
        try {
            const Arch* arch = arch_for(file->machine());
            if (const std::string_view reason = obstacle(file.view()); !reason.empty())
                return refuse(name, std::string(reason));
            if (!arch || !arch->check_frames)
                return refuse(name, "its architecture is not x86-64, arm64 or powerpc64");
            const std::optional<ElfFile> debug = find_debug_file(file);
            CheckJob job{*arch, file.view(), debug ? &debug->view() : nullptr, options_, {}};
            arch->check_frames(job);
            if (file.whole_file()->has_changed())
                fail("it was cut short or written to while it was read");
            result_.files.push_back({name, std::move(job.report), {}});
        } catch (const Error& error) {
            fail("{}: a damaged ELF file: {}", name, error.what());
        }
    }

    const CheckOptions& options_;
    const SearchPlaces& places_;
    CheckedInput result_;
};

} // namespace

CheckedInput check_input(const InputPath& input, const CheckOptions& options,
                         const SearchPlaces& places) {
    return FileChecker(options, places).check(input);
}

} // namespace perfplug::check
