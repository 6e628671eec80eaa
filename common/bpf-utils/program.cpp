// SPDX-License-Identifier: MIT
#include "common/bpf-utils/program.h"

#include "common/base/sorted.h"
#include "common/base/text.h"

namespace perfplug::bpf {
namespace {

// The kernel allows 256, and adds a few of its own.
constexpr size_t max_functions = 4096;

// bpftool's names, by enum bpf_prog_type. libbpf's list ends at the types of its own day, and
// these names are in our output whichever libbpf we run with.
constexpr auto type_names = std::to_array<std::string_view>({"unspec",
                                                             "socket_filter",
                                                             "kprobe",
                                                             "sched_cls",
                                                             "sched_act",
                                                             "tracepoint",
                                                             "xdp",
                                                             "perf_event",
                                                             "cgroup_skb",
                                                             "cgroup_sock",
                                                             "lwt_in",
                                                             "lwt_out",
                                                             "lwt_xmit",
                                                             "sock_ops",
                                                             "sk_skb",
                                                             "cgroup_device",
                                                             "sk_msg",
                                                             "raw_tracepoint",
                                                             "cgroup_sock_addr",
                                                             "lwt_seg6local",
                                                             "lirc_mode2",
                                                             "sk_reuseport",
                                                             "flow_dissector",
                                                             "cgroup_sysctl",
                                                             "raw_tracepoint_writable",
                                                             "cgroup_sockopt",
                                                             "tracing",
                                                             "struct_ops",
                                                             "ext",
                                                             "lsm",
                                                             "sk_lookup",
                                                             "syscall",
                                                             "netfilter"});

} // namespace

const SourceLine* Subprogram::line_at(uint64_t at) const {
    const auto after = std::ranges::upper_bound(lines, at, {}, &SourceLine::address);
    if (!contains(at) || after == lines.begin() || after[-1].number == 0) return nullptr;
    return &after[-1];
}

Program::Program(ProgInfo info, Btf btf) : info_(std::move(info)), btf_(std::move(btf)) {
    if (btf_) read_lines();
    read_functions();
}

void Program::read_lines() {
    const Records sources = info_.records(ProgArray::line_info);
    const Records addresses = info_.records(ProgArray::jited_line_info);
    if (sources.size() != addresses.size()) return;
    for (size_t index = 0; index < sources.size(); ++index) {
        const auto source = sources.at<bpf_line_info>(index);
        lines_.push_back({addresses.at<uint64_t>(index), btf_.text_at(source.file_name_off),
                          btf_.text_at(source.line_off), BPF_LINE_INFO_LINE_NUM(source.line_col)});
    }
    // Stable: of the lines at one address, all but the last were JITed to nothing.
    sort_rows(lines_, std::less(), &SourceLine::address);
}

void Program::read_functions() {
    const Records addresses = info_.records(ProgArray::jited_ksyms);
    const Records sizes = info_.records(ProgArray::jited_func_lens);
    const Records types = info_.records(ProgArray::func_info);
    const Records tags = info_.records(ProgArray::prog_tags);
    if (addresses.size() != sizes.size() || addresses.size() > max_functions) return;

    Bytes code = info_.records(ProgArray::jited_insns).bytes; // each function's in turn
    for (size_t index = 0; index < addresses.size(); ++index) {
        Subprogram& function = functions_.emplace_back();
        function.address = addresses.at<uint64_t>(index);
        function.size = sizes.at<uint32_t>(index);
        if (index < types.size())
            function.name = btf_.function_name(types.at<bpf_func_info>(index).type_id);
        if (index < tags.size())
            function.tag = tags.bytes.subspan(index * BPF_TAG_SIZE, BPF_TAG_SIZE);
        if (function.size <= code.size()) function.code = code.first(function.size);
        code = code.subspan(std::min<size_t>(function.size, code.size()));

        const auto first =
            std::ranges::lower_bound(lines_, function.address, {}, &SourceLine::address);
        const auto end = std::partition_point(first, lines_.end(), [&](const SourceLine& line) {
            return function.contains(line.address);
        });
        function.lines = {first, end};
    }
}

std::string_view Program::name() const {
    const std::string_view given(info().name, strnlen(info().name, sizeof info().name));
    const Records types = info_.records(ProgArray::func_info);
    if (types.size() == 0) return given;
    const std::string_view whole = btf_.function_name(types.at<bpf_func_info>(0).type_id);
    return whole.starts_with(given) ? whole : given;
}

std::string Program::type_name() const {
    return info().type < type_names.size() ? std::string(type_names[info().type])
                                           : fmt::format("type_{}", info().type);
}

std::string Program::tag() const {
    return to_hex(info().tag);
}

std::vector<uint32_t> Program::map_ids() const {
    const Records records = info_.records(ProgArray::map_ids);
    std::vector<uint32_t> ids(records.size());
    for (size_t index = 0; index < ids.size(); ++index) ids[index] = records.at<uint32_t>(index);
    return ids;
}

const Subprogram* Program::function_starting_at(uint64_t address) const {
    const auto found = std::ranges::find(functions_, address, &Subprogram::address);
    return found == functions_.end() ? nullptr : &*found;
}

} // namespace perfplug::bpf
