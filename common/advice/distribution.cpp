// SPDX-License-Identifier: MIT
#include "common/advice/distribution.h"

#include <absl/strings/ascii.h>

#include <filesystem>

#include "common/base/file.h"
#include "common/base/text.h"

namespace perfplug {
namespace {

// By the ID of os-release. A file may name a server too, but a file is not to be trusted with that.
constexpr std::pair<std::string_view, std::string_view> debuginfod_servers[] = {
    {"debian", "https://debuginfod.debian.net"},
    {"ubuntu", "https://debuginfod.ubuntu.com"},
    {"fedora", "https://debuginfod.fedoraproject.org"},
    {"centos", "https://debuginfod.centos.org"},
    {"opensuse", "https://debuginfod.opensuse.org"},
    {"arch", "https://debuginfod.archlinux.org"},
};
// It passes requests on to the distributions' servers.
constexpr std::string_view federating_server = "https://debuginfod.elfutils.org";

bool holds(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// What follows the first `start`, up to one of `ends`.
std::string_view text_after(std::string_view text, std::string_view start, std::string_view ends) {
    const size_t at = text.find(start);
    if (at == std::string_view::npos) return "";
    text.remove_prefix(at + start.size());
    return text.substr(0, text.find_first_of(ends));
}

// It goes into a command that the user may paste.
bool is_package_name(std::string_view name) {
    return !name.empty() && !name.starts_with('-') &&
           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-._") == name.npos;
}

// Debian's dh_strip names the debug file after the build id, without its first byte.
bool is_from_deb(const ElfView& elf) {
    const std::string id = elf.build_id();
    return id.size() > 2 && debug_link_of(elf) == id.substr(2) + ".debug";
}

// rpm puts the package's release in that name: "xz-5.4.1-1.fc38.x86_64.debug".
bool has_release_tag(std::string_view name, std::string_view tag) {
    const std::string_view number = text_after(name, tag, "._");
    return parse_number<unsigned>(number).has_value();
}

std::string distribution_of(const ElfView& elf, const std::optional<std::string>& root) {
    std::string name(text_after(text_of(elf.contents_of(".note.package")), R"("os":")", "\""));
    if (name.empty() && has_release_tag(debug_link_of(elf), ".fc")) return "fedora";
    if (name.empty() && root)
        name = text_after('\n' + text_of_file(*root + "/etc/os-release"), "\nID=", "\n");
    std::erase(name, '"');
    absl::AsciiStrToLower(&name);
    return name.substr(0, name.find('-')); // as in opensuse-leap
}

// dpkg keeps each package's paths in PACKAGE[:ARCH].list, with or without /usr before /lib and
// /bin.
std::string dpkg_owner(const std::string& root, std::string_view path) {
    if (path.starts_with("/usr/")) path.remove_prefix(std::strlen("/usr"));
    std::vector<std::filesystem::path> lists;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(root + "/var/lib/dpkg/info", error), end;
         !error && entry != end; entry.increment(error))
        if (entry->path().native().ends_with(".list")) lists.push_back(entry->path());

    // Most packages are named after their files, which spares reading thousands of lists.
    const std::string_view name = base_name(path);
    const std::string_view stem = name.substr(0, name.find_first_of(".-"));
    std::partition(lists.begin(), lists.end(), [&](const std::filesystem::path& list) {
        return base_name(list.native()).starts_with(stem);
    });
    const std::string plain = fmt::format("\n{}\n", path), in_usr = fmt::format("\n/usr{}\n", path);
    for (const std::filesystem::path& list : lists) {
        const std::string paths = text_of_file(list);
        if (!holds(paths, plain) && !holds(paths, in_usr)) continue;
        const std::string package = list.stem();
        return package.substr(0, package.find(':'));
    }
    return "";
}

// A few sources make one -dbg package by hand, and then no -dbgsym.
std::string deb_with_symbols_of(std::string_view package) {
    if (package == "libc6") return "libc6-dbg";
    for (const std::string_view family : {"openjdk-", "python3.", "libpython3."})
        if (package.starts_with(family))
            return fmt::format("{}{}-dbg", family, text_after(package, family, "-"));
    return fmt::format("{}-dbgsym", package);
}

} // namespace

std::string_view debug_link_of(const ElfView& elf) {
    const std::string_view section = text_of(elf.contents_of(".gnu_debuglink"));
    return section.substr(0, section.find('\0'));
}

bool is_packaged(const ElfView& elf, std::string_view path) {
    const std::string_view link = debug_link_of(elf);
    const auto is_below = [&](std::string_view folder) { return path.starts_with(folder); };
    const bool is_in_system = std::ranges::any_of(
        std::array{"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib/", "/lib64/"}, is_below);
    return is_from_deb(elf) || elf.section(".note.package") || has_release_tag(link, ".fc") ||
           has_release_tag(link, ".el") || (is_in_system && !link.empty());
}

DebugSource debug_source_of(const ElfView& elf, std::string_view path,
                            const std::optional<std::string>& root) {
    DebugSource source;
    const std::string distribution = distribution_of(elf, root);
    const bool is_deb = is_from_deb(elf);
    const bool uses_dpkg = is_deb || distribution == "debian" || distribution == "ubuntu";
    if (const std::string owner = uses_dpkg && root ? dpkg_owner(*root, path) : "";
        is_package_name(owner))
        source.package = deb_with_symbols_of(owner);
    // Without dh_strip's mark there is no -dbgsym: it is someone else's package.
    if (uses_dpkg && !is_deb && !source.package.ends_with("-dbg")) return {};
    source.server = federating_server;
    for (const auto& [id, server] : debuginfod_servers)
        if (id == distribution) source.server = server;
    return source;
}

std::string kernel_debug_package(std::string_view release) {
    if (!is_package_name(release)) return "";
    if (has_release_tag(release, ".fc") || has_release_tag(release, ".el"))
        return fmt::format("kernel-debuginfo-{}", release);
    if (release.ends_with("-generic")) return fmt::format("linux-image-{}-dbgsym", release);
    for (const char* flavour : {"-amd64", "-arm64", "-powerpc64le", "-riscv64", "-s390x", "-armmp"})
        if (release.ends_with(flavour)) return fmt::format("linux-image-{}-dbg", release);
    return "";
}

} // namespace perfplug
