// SPDX-License-Identifier: MIT
// Gives BPF frames their source lines, and provides `perfplug bpf`.
#include <sys/utsname.h>

#include "common/base/text.h"
#include "common/bpf-utils/loaded-programs.h"
#include "common/perf-data/features.h"
#include "common/plugin/define-plugin.h"
#include "plugins/bpf/listing.h"

namespace perfplug::bpf {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "annotate", "NAME", "show the instructions of a BPF program or function"),
    PERFPLUG_OPTION(0, "live", nullptr,
                    "describe BPF programs that are loaded now: those named, or all"),
    PERFPLUG_OPTION(0, "json", nullptr, "write JSON"),
    PERFPLUG_END_OF_OPTIONS,
};

constexpr const char* pipe_in_perf =
    "perf keeps the BPF records of a pipe to itself; give it a file with -i, or pipe the recording "
    "into perfplug";

LoadedProgram fetch_named(const char* id_or_path) {
    const std::optional<uint32_t> id = parse_number<uint32_t>(id_or_path);
    if (!id) return fetch_pinned_program(id_or_path);
    std::optional<LoadedProgram> program = fetch_program(*id);
    if (!program) fail("no BPF program has the id {}; `perfplug bpf --live` lists them", *id);
    return std::move(*program);
}

std::vector<LoadedProgram> fetch_all(Operands operands) {
    std::vector<LoadedProgram> programs;
    for (const char* operand : operands) programs.push_back(fetch_named(operand));
    if (operands.empty())
        for (const uint32_t id : loaded_program_ids())
            if (auto program = fetch_program(id)) programs.push_back(std::move(*program));
    return programs;
}

class Bpf {
public:
    explicit Bpf(Host host) : host_(host) {}

    void command(Operands operands) {
        is_command_ = true;
        const char* weight = host_.option("weight");
        if (weight && std::string_view(weight) != "samples")
            fail_usage("bpf counts samples, and takes no other --weight");
        if (host_.flag("live")) return describe_loaded(operands);
        if (!operands.empty())
            fail_usage(
                "bpf takes an id or a pinned path only with --live; name a recording with -i");
        host_.read();
    }

    int begin(const perfplug_recording& recording) {
        for (const perfplug_option* option = options; option->name && !is_command_; ++option)
            if (host_.flag(option->name))
                fail_usage("--{} is not an option of this command; see --help", option->name);
        if (is_command_ && !host_.can(PERFPLUG_RECORDS)) fail("{}", pipe_in_perf);
        machine_ = recording.machine;
        order_ = byte_order(recording.big_endian);
        catalog_.emplace(host_, recording);
        return is_command_ || catalog_->may_know_programs() ? PERFPLUG_OK : PERFPLUG_SKIP;
    }

    void record(const perfplug_record& record) { catalog_->observe(record); }

    static uint64_t classify(const perfplug_frame& frame, uint32_t) {
        return frame.module && frame.module->kind == PERFPLUG_MODULE_BPF ? frame.place + uint64_t{1}
                                                                         : 0;
    }

    // Frames may be named only at the end, by when the kernel may have lost the program.
    void stack(const perfplug_chain& chain) {
        if (!catalog_->asks_kernel()) return;
        for (const FrameId frame : std::span(chain.frames, chain.count))
            if (const JitedRange* code = catalog_->code_at(host_.frame(frame)))
                catalog_->function_of(*code);
    }

    void frame(const perfplug_frame& frame, perfplug_symbol& symbol) {
        if (!frame.module || frame.module->kind != PERFPLUG_MODULE_BPF) return;
        if (!host_.can(PERFPLUG_RECORDS))
            return host_.say(PERFPLUG_NOTE, "BPF frames have no source lines: {}", pipe_in_perf);
        const JitedRange* code = catalog_->code_at(frame);
        const Subprogram* function = code ? catalog_->function_of(*code) : nullptr;
        if (!function) return;
        // Older kernels call every subprogram bpf_prog_TAG_F.
        if (const auto parts = split_name(code->name); parts && *function->name) {
            name_ = fmt::format("{}_{}", parts->prefix, function->name);
            symbol.name = name_.c_str();
        }
        const SourceLine* line = function->line_at(instruction_address(frame));
        if (!line || frame.role == PERFPLUG_FUNCTION) return;
        symbol.file = line->file;
        symbol.line = line->number;
        symbol.text = *line->text ? line->text : nullptr;
    }

    void finish(const perfplug_profile& profile) {
        if (!is_command_) return;
        ProgramListing listing = list_recording(host_, *catalog_, profile);
        listing.machine = machine_;
        listing.order = order_;
        print(listing);
    }

private:
    void describe_loaded(Operands operands) {
        if (host_.flag("input")) fail_usage("--live reads no recording; leave out -i");
        const std::vector<LoadedProgram> programs = fetch_all(operands);
        utsname system{};
        uname(&system);
        ProgramListing listing;
        listing.is_live = true;
        listing.machine = machine_named(system.machine);
        for (const auto& [program, withheld] : programs) {
            listing.programs.push_back(list_program(program));
            if (!withheld.empty())
                host_.say(PERFPLUG_WARNING, "BPF program {}: {}", program.info().id, withheld);
        }
        print(listing);
    }

    void print(ProgramListing& listing) const {
        const char* annotated = host_.option("annotate");
        if (annotated) narrow_to(listing, annotated);
        if (host_.flag("json"))
            print_json(host_, listing, annotated != nullptr);
        else if (annotated)
            print_annotated_text(host_, listing);
        else
            print_text(host_, listing);
    }

    Host host_;
    bool is_command_ = false;
    uint16_t machine_ = 0;
    std::endian order_ = std::endian::native;
    std::optional<Catalog> catalog_;
    std::string name_; // until the host has copied it
};

} // namespace
} // namespace perfplug::bpf

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::bpf::Bpf>({
    .name = "bpf",
    .summary = "list BPF programs and their hot source lines; give BPF frames their lines",
    .operands = "[ID|PINNED-PATH]...",
    .options = perfplug::bpf::options,
    .traits = PERFPLUG_KERNEL_ONLY,
});
