// SPDX-License-Identifier: MIT
#include "plugins/check/ranking.h"

#include <utility>

#include "common/base/id-table.h"
#include "common/base/sorted.h"
#include "common/check/image.h"

namespace perfplug::check {
namespace {

bool is_file(const perfplug_module& module) {
    return module.kind == PERFPLUG_MODULE_USER && module.name[0] == '/' && module.name[1] != '/';
}

const char* file_name_of(const perfplug_module& module) {
    return module.kind == PERFPLUG_MODULE_KERNEL_MODULE ? module.recorded_path : module.name;
}

} // namespace

// This includes the culprit, since a function without a frame may be absent from the chain that it
// broke. An inferred culprit of an overwritten frame pointer stands for a binary, not a function.
template <class Visit>
void Ranking::for_each_frame(const perfplug_stack& stack, const Visit& visit) const {
    for (const FrameId id : recorded_frames_of(stack)) visit(host_.frame(id));
    if (stack.culprit == PERFPLUG_NO_FRAME) return;
    const perfplug_frame& culprit = host_.frame(stack.culprit);
    if (culprit.origin != PERFPLUG_INFERRED || culprit.reason != PERFPLUG_NO_FRAME_POINTER)
        visit(culprit);
}

Ranking::Ranking(Host host, const perfplug_profile& profile, const SearchPlaces& places)
    : host_(host), profile_(profile) {
    SearchOptions options;
    options.places = places;
    options.warn = [&](const std::string& text) { host_.say(PERFPLUG_WARNING, "{}", text); };
    FileSearch search(std::move(options));
    IdTable<std::optional<uint32_t>> input_of_binary, input_of_kernel_module;
    const auto locate = [&](const perfplug_frame& frame) {
        if (!frame.module) return;
        if (frame.place >= locations_.size()) locations_.resize(size_t{frame.place} + 1);
        SampledPlace& location = locations_[frame.place];
        if (std::exchange(location.frame, frame.id) != PERFPLUG_NO_FRAME) return;

        if (frame.module->kind == PERFPLUG_MODULE_KERNEL_MODULE) {
            std::optional<uint32_t>& input = input_of_kernel_module[frame.module->id];
            if (!input) input = add_kernel_module(*frame.module, search);
            location.input = *input;
            return;
        }
        const perfplug_binary* binary = host_.binary(frame, location.address);
        if (!binary) {
            if (is_file(*frame.module)) absent_.insert(frame.module->name);
            return;
        }
        location.address -= frame.role == PERFPLUG_RETURN_ADDRESS;
        std::optional<uint32_t>& input = input_of_binary[binary->id];
        if (!input) input = add_input(*frame.module, binary->path, ElfView(binary->elf));
        location.input = *input;
    };
    for (const perfplug_tally* tally : tallies_of(profile)) for_each_frame(*tally->stack, locate);
}

uint32_t Ranking::add_input(const perfplug_module& module, const std::string& path,
                            const ElfView& elf) {
    const bool has_orc = uses_orc(elf);
    if (has_orc && first_with_orc_.empty()) first_with_orc_ = file_name_of(module);
    if (has_orc || path.starts_with('[')) return SampledPlace::nowhere;
    inputs_.push_back({path, file_name_of(module), true, {}});
    return inputs_.size() - 1;
}

// The host hands out no module's file, since that is not linked.
uint32_t Ranking::add_kernel_module(const perfplug_module& module, FileSearch& search) {
    try {
        const ElfFile file = search.find_code({file_name_of(module), module.build_id});
        return add_input(module, file.path(), file.view());
    } catch (const Error&) {
        absent_.insert(file_name_of(module));
        return SampledPlace::nowhere;
    }
}

const FrameFinding* Ranking::first_finding_at(const SampledPlace& location,
                                              const FileReport& report) const {
    const std::vector<FrameFinding>& findings = report.findings;
    // The sections of a kernel module have no addresses.
    if (report.is_relocatable) {
        const char* name = host_.symbol(location.frame, PERFPLUG_NAMES).linkage_name;
        const auto found = std::ranges::find(findings, name ? name : "", &FrameFinding::function);
        return found == findings.end() ? nullptr : &*found;
    }
    const auto found =
        std::ranges::upper_bound(findings, location.address, {}, &FrameFinding::function_end);
    return found != findings.end() && found->function_start <= location.address ? &*found : nullptr;
}

std::vector<Ranking::RankedFinding> Ranking::rank(std::span<const CheckedFile> files,
                                                  CheckTotals& totals) const {
    std::vector<RankedFinding> entries;
    std::vector<size_t> first_entry;
    for (const CheckedFile& file : files) {
        first_entry.push_back(entries.size());
        for (const FrameFinding& finding : file.report.findings)
            entries.push_back({&file, &finding});
    }

    constexpr size_t none = SIZE_MAX;
    IdTable<size_t> entry_at(none);
    for (uint32_t place = 0; place < locations_.size(); ++place) {
        const SampledPlace& location = locations_[place];
        if (location.input == SampledPlace::nowhere) continue;
        const FileReport& report = files[location.input].report;
        if (const FrameFinding* finding = first_finding_at(location, report))
            entry_at[place] = first_entry[location.input] + (finding - report.findings.data());
    }

    // A sample counts once for a function, even if that is recursive.
    std::vector<const perfplug_tally*> last_counted(entries.size());
    uint64_t samples = 0;
    for (const perfplug_tally* tally : tallies_of(profile_)) {
        bool is_affected = false;
        for_each_frame(*tally->stack, [&](const perfplug_frame& frame) {
            const size_t entry = frame.module ? entry_at[frame.place] : none;
            if (entry == none || std::exchange(last_counted[entry], tally) == tally) return;
            entries[entry].samples += tally->samples;
            is_affected = true;
        });
        samples += tally->samples;
        totals.affected_samples += is_affected ? tally->samples : 0;
    }
    totals.samples = samples;

    for (size_t index = 1; index < entries.size(); ++index) {
        const RankedFinding& before = entries[index - 1];
        RankedFinding& entry = entries[index];
        if (entry.file == before.file && entry.finding->function == before.finding->function &&
            entry.finding->function_start == before.finding->function_start)
            entry.samples = before.samples;
    }
    sort_rows(entries, std::greater(), &RankedFinding::samples);
    totals.idle_findings = std::ranges::count(entries, 0, &RankedFinding::samples);
    return entries;
}

} // namespace perfplug::check
