// SPDX-License-Identifier: MIT
// `perfplug health`: can this profile be trusted, and if not, what would help?
#include <cmath>

#include "arch/arch-list.h"
#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/dump-size.h"
#include "common/profile/labels.h"
#include "plugins/health/diagnosis.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "json", nullptr, "print every cause and function, as JSON"),
    PERFPLUG_OPTION(
        0, "min-whole", "PERCENT",
        "exit with 1 if fewer samples are whole after repair; lost ones count as broken"),
    PERFPLUG_END_OF_OPTIONS,
};

double parse_percent(std::string_view given) {
    std::string_view text = trim(given);
    if (text.ends_with('%')) text = trim(text.substr(0, text.size() - 1));
    double value = -1;
    const char* end = text.data() + text.size();
    const bool is_number = std::from_chars(text.data(), end, value).ptr == end;
    if (is_number && value >= 0 && value <= 100) return value;
    fail_usage("--min-whole takes a percentage from 0 to 100, not '{}'", given);
}

// A repaired file has no copies of stacks, but perf's command line still tells of them.
void read_command_line(const Host& host, Setup& setup) {
    constexpr uint32_t header_cmdline = 11, perfs_dump_size = 8192;
    const std::string_view words = text_of(host.feature(header_cmdline));
    const size_t option = words.find("--call-graph");
    const size_t value = words.find_first_of("dfl", option + std::strlen("--call-graph"));
    if (option == std::string_view::npos || value == std::string_view::npos) return;
    const std::string_view mode = words.substr(value);
    setup.was_unwound = mode.starts_with("dwarf");
    if (setup.was_unwound) setup.dump_size = perfs_dump_size;
    if (mode.starts_with("dwarf,"))
        std::from_chars(mode.data() + std::strlen("dwarf,"), mode.data() + mode.size(),
                        setup.dump_size);
}

Setup setup_of(const Host& host, const perfplug_recording& recording,
               const perfplug_profile& profile) {
    Setup setup{.arch = arch_for(recording.machine),
                .is_repaired = recording.is_repaired != 0,
                .host_has_dumps = host.can(PERFPLUG_REGISTERS)};
    const std::endian order = byte_order(recording.big_endian);
    for (const perfplug_event* event : events_of(recording))
        setup.dump_size = std::max(setup.dump_size, dump_size(*event, order));
    if (setup.is_repaired) read_command_line(host, setup);
    for (const perfplug_tally* tally : tallies_of(profile)) {
        setup.deepest = std::max(setup.deepest, tally->stack->recorded_count);
        if (tally->stack->reason == PERFPLUG_NO_CHAIN && dump_size(*tally->event, order))
            setup.has_unused_dumps = true;
    }
    return setup;
}

class Health {
public:
    explicit Health(Host host) : host_(host) {}

    void command(Operands) {
        if (const char* given = host_.option("min-whole")) least_ = parse_percent(given);
        host_.read();
    }

    void begin(const perfplug_recording& recording) { recording_ = &recording; }

    static uint64_t classify(const perfplug_frame& frame, uint32_t) { return frame.place; }

    void finish(const perfplug_profile& profile) {
        diagnosis_.stacks = assess_stacks(host_, profile);
        diagnosis_.coverage = assess_coverage(profile, tallies_of(profile));
        diagnosis_.runtimes = find_runtimes(host_, profile);
        diagnosis_.unnamed = find_unnamed(host_, profile);
        Setup setup = setup_of(host_, *recording_, profile);
        // Advice is for the runtime with the most samples.
        if (const auto& shares = diagnosis_.runtimes.shares; !shares.empty() && shares[0].runtime)
            setup.switches_stacks = shares[0].runtime->switches_stacks;
        diagnosis_.remedies = find_remedies(diagnosis_, setup);
    }

    int report() const {
        host_.write(host_.flag("json") ? as_json(diagnosis_) : as_screen(diagnosis_));
        return least_ ? hold_to(*least_) : PERFPLUG_OK;
    }

private:
    // A lost sample has no whole stack. The filters' choice is taken to have lost its share.
    int hold_to(double least) const {
        constexpr int cannot_tell = 3;
        const uint64_t trusted = diagnosis_.stacks.trusted(), samples = diagnosis_.stacks.samples;
        const Losses& losses = diagnosis_.coverage.losses;
        const double lost = double(losses.lost()) * double(samples) /
                            double(std::max<uint64_t>(losses.recorded, 1));
        const double share = samples ? 100 * double(trusted) / (double(samples) + lost) : -1;
        if (share < least) {
            const std::string with_loss =
                lost > 0 ? fmt::format(", but {}, which leaves {:.1f}%", describe_losses(losses)[0],
                                       std::floor(10 * share) / 10)
                         : "";
            host_.say(PERFPLUG_WARNING,
                      "{} of {} ({}) are whole after repair{}; --min-whole asks for {}%", trusted,
                      counted(samples, "sample"), percent(trusted, samples), with_loss, least);
            return PERFPLUG_FINDINGS;
        }
        if (losses.is_cut_off && least > 0) {
            host_.say(PERFPLUG_WARNING,
                      "--min-whole can't tell: the recording breaks off, and nothing says how many "
                      "samples that lost; record again");
            host_.set_exit_status(cannot_tell);
        }
        return PERFPLUG_OK;
    }

    Host host_;
    std::optional<double> least_;
    const perfplug_recording* recording_ = nullptr;
    Diagnosis diagnosis_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Health>({
    .name = "health",
    .summary = "say how many stacks can be trusted, and which code broke the rest",
    .options = perfplug::options,
    .traits = PERFPLUG_SUMS_UP,
});
