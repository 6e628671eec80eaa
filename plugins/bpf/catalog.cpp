// SPDX-License-Identifier: MIT
#include "plugins/bpf/catalog.h"

#include <sys/utsname.h>

#include "common/bpf-utils/loaded-programs.h"
#include "common/perf-data/features.h"
#include "common/perf-data/records.h"

namespace perfplug::bpf {
namespace {

// A reboot passes this test, so each program is checked too.
bool names_this_kernel(const Host& host, std::endian order) try {
    utsname ours{};
    uname(&ours);
    Cursor release(host.feature(FEATURE_OSRELEASE), order),
        name(host.feature(FEATURE_HOSTNAME), order);
    return order == std::endian::native && read_string(release) == ours.release &&
           read_string(name) == ours.nodename;
} catch (const OutOfBounds&) {
    return false;
}

} // namespace

std::optional<NameParts> split_name(std::string_view name) {
    constexpr std::string_view start = "bpf_prog_";
    constexpr size_t prefix_size = start.size() + size_t{2} * BPF_TAG_SIZE;
    if (!name.starts_with(start) || name.size() < prefix_size) return std::nullopt;
    return NameParts{name.substr(0, prefix_size),
                     name.substr(std::min(prefix_size + 1, name.size()))};
}

Catalog::Catalog(Host host, const perfplug_recording& recording)
    : host_(host),
      path_(recording.path ? recording.path : "the recording"),
      order_(byte_order(recording.big_endian)),
      // A pipe's header is written before perf has looked for programs.
      header_is_complete_(!recording.is_pipe && !host.feature(FEATURE_BPF_PROG_INFO).empty()),
      asks_kernel_(names_this_kernel(host, order_) && !header_is_complete_) {}

bool Catalog::may_know_programs() const {
    return !header_is_complete_ || host_.feature(FEATURE_BPF_PROG_INFO).size() > sizeof(uint32_t);
}

void Catalog::observe(const perfplug_record& record) {
    if (record.type != PERF_RECORD_KSYMBOL && record.type != PERF_RECORD_BPF_EVENT) return;
    try {
        record.type == PERF_RECORD_KSYMBOL ? observe_symbol(record) : observe_event(record);
    } catch (const OutOfBounds&) {
        host_.say(PERFPLUG_WARNING, "{}: a record about a BPF program is too short", path_);
    }
}

void Catalog::observe_symbol(const perfplug_record& record) {
    const KernelSymbolRecord symbol =
        decode_kernel_symbol(record_in(data_of(record), order_), order_);
    if (!symbol.is_bpf || symbol.is_removal) return;
    JitedRange& code = codes_[{record.time, symbol.address}];
    code = {std::string(symbol.name), symbol.address, symbol.size};
    if (split_name(code.name)) unclaimed_[record.tid].push_back(&code);
}

// u16 type, u16 flags, u32 id, the tag. It follows the KSYMBOL records of all the functions.
void Catalog::observe_event(const perfplug_record& record) {
    Cursor body = record_body(data_of(record), order_);
    if (body.u16() != PERF_BPF_EVENT_PROG_LOAD) return;
    body.u16();
    const uint32_t id = body.u32();
    const Bytes tag = body.take(BPF_TAG_SIZE);
    if (asks_kernel_) std::ranges::copy(tag, unasked_[id].begin());
    if (const auto loading = unclaimed_.extract(record.tid))
        for (JitedRange* code : loading.mapped()) code->program_id = id;
}

const JitedRange* Catalog::code_at(const perfplug_frame& frame) const {
    if (!frame.module || frame.module->kind != PERFPLUG_MODULE_BPF) return nullptr;
    const auto after = codes_.upper_bound({frame.module->load_time, instruction_address(frame)});
    if (after == codes_.begin()) return nullptr;
    const auto& [key, code] = *std::prev(after);
    return key.first == frame.module->load_time && code.name == frame.module->name ? &code
                                                                                   : nullptr;
}

const std::map<uint32_t, Program>& Catalog::programs() {
    if (programs_) return programs_->by_id;
    programs_ = read_stored_programs(host_.feature(FEATURE_BPF_PROG_INFO),
                                     host_.feature(FEATURE_BPF_BTF), order_);
    if (programs_->is_damaged)
        host_.say(PERFPLUG_WARNING,
                  "{}: its BPF programs or their BTF are damaged, so some lack source lines",
                  path_);
    return programs_->by_id;
}

const Program* Catalog::program_of(const JitedRange& code) {
    if (code.program_id == 0) return nullptr;
    if (!programs().contains(code.program_id)) ask_kernel(code);
    const auto found = programs().find(code.program_id);
    return found == programs().end() ? nullptr : &found->second;
}

const Subprogram* Catalog::function_of(const JitedRange& code) {
    const Program* program = program_of(code);
    const Subprogram* function = program ? program->function_starting_at(code.address) : nullptr;
    if (!function && split_name(code.name) && !was_refused_)
        host_.say(PERFPLUG_NOTE, "some BPF programs have no source lines: {}", why_undescribed());
    return function;
}

void Catalog::ask_kernel(const JitedRange& code) {
    const auto tag = unasked_.extract(code.program_id);
    if (!tag) return;
    try {
        std::optional<LoadedProgram> loaded = fetch_program(code.program_id);
        if (!loaded) return;
        if (!loaded->withheld.empty()) fail("{}", loaded->withheld);
        if (std::ranges::equal(loaded->program.info().tag, tag.mapped()) &&
            loaded->program.function_starting_at(code.address))
            programs_->by_id.emplace(code.program_id, std::move(loaded->program));
    } catch (const Error& error) {
        was_refused_ = true;
        host_.say(PERFPLUG_WARNING, "no source lines for {}: {}", code.name, error.what());
    }
}

const char* Catalog::why_undescribed() const {
    if (header_is_complete_) return "perf record missed them, or lacked the privilege";
    return asks_kernel_
               ? "the recording lacks them, and so by now does the kernel; record to a file"
               : "the recording lacks them, and is of another kernel; record to a file";
}

} // namespace perfplug::bpf
