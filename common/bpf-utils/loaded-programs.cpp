// SPDX-License-Identifier: MIT
#include "common/bpf-utils/loaded-programs.h"

#include <bpf/bpf.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <cerrno>
#include <filesystem>

#include "common/base/file.h"

namespace perfplug::bpf {
namespace {

[[noreturn]] void refused(int error, std::string_view action, std::string_view capability) {
    if (error == EPERM || error == EACCES)
        fail("can't {}: that needs {}; try sudo", action, capability);
    fail("can't {}: {}", action, std::strerror(error));
}

LoadedProgram fetch_from(const FileDescriptor& program) {
    ProgInfo info = ProgInfo::fetch(program.get());
    const uint32_t btf_id = info.info().btf_id;
    Btf btf = btf_id ? Btf::from_kernel(btf_id) : Btf();
    std::string withheld;
    if (info.info().xlated_prog_len == 0 && info.info().jited_prog_len == 0)
        withheld = "its code and source lines need CAP_BPF, CAP_SYSLOG and CAP_SYS_ADMIN";
    else if (btf_id && !btf)
        withheld = errno == EPERM ? "its source lines need CAP_SYS_ADMIN" : "its BTF can't be read";
    else if (!(info.arrays() & bit_of(ProgArray::jited_ksyms)))
        withheld = "its addresses need CAP_SYSLOG, and kernel.kptr_restrict below 2";
    return {Program(std::move(info), std::move(btf)), withheld};
}

} // namespace

std::vector<uint32_t> loaded_program_ids() {
    std::vector<uint32_t> ids;
    for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;) ids.push_back(id);
    if (errno != ENOENT) refused(errno, "list the loaded BPF programs", "CAP_SYS_ADMIN");
    return ids;
}

std::optional<LoadedProgram> fetch_program(uint32_t id) {
    const FileDescriptor program(bpf_prog_get_fd_by_id(id));
    if (program) return fetch_from(program);
    const int error = errno;
    if (error == ENOENT) return std::nullopt;
    refused(error, fmt::format("open BPF program {}", id), "CAP_SYS_ADMIN");
}

LoadedProgram fetch_pinned_program(const std::string& path) {
    const std::string action = "open " + path;
    struct statfs file_system {};
    if (statfs(path.c_str(), &file_system) != 0) refused(errno, action, "CAP_DAC_OVERRIDE");
    if (static_cast<uint32_t>(file_system.f_type) != BPF_FS_MAGIC || !is_regular_file(path))
        fail("{} is not a pinned BPF program; those are files in /sys/fs/bpf", path);

    const FileDescriptor object(bpf_obj_get(path.c_str()));
    if (!object) refused(errno, action, errno == EACCES ? "CAP_DAC_OVERRIDE" : "CAP_BPF");
    // The kernel describes any BPF object without saying which kind it is; only /proc tells.
    const std::string kind = std::filesystem::read_symlink(path_of_descriptor(object.get()));
    if (kind.ends_with("prog")) return fetch_from(object);

    bpf_link_info link{};
    uint32_t length = sizeof link;
    if (kind.ends_with("link") && bpf_obj_get_info_by_fd(object.get(), &link, &length) == 0)
        if (std::optional<LoadedProgram> program = fetch_program(link.prog_id))
            return std::move(*program);
    fail("{} is pinned, but is neither a BPF program nor a link to one", path);
}

} // namespace perfplug::bpf
