// SPDX-License-Identifier: MIT
// `perfplug health`: can this profile be trusted, and if not, what would help?
#include <cmath>

#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "common/profile/labels.h"
#include "plugins/health/screen.h"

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
    const double value = parse_decimal(text).value_or(-1);
    if (value >= 0 && value <= 100) return value;
    fail_usage("--min-whole takes a percentage from 0 to 100, not '{}'", given);
}

// The diagnosis for programs; docs/health.md lists the keys.
std::string as_json(const Diagnosis& diagnosis) {
    const StackHealth& stacks = diagnosis.stacks;
    JsonWriter json;
    json.add({{"samples", stacks.samples}, {"counts_nanoseconds", stacks.counts_time}});
    for (const VerdictWords& words : all_verdicts)
        json.add(words.key, stacks.by_verdict[words.verdict]);
    add_members(json, diagnosis.coverage);
    json.add_objects("runtimes", diagnosis.runtimes.shares, [&](const RuntimeShare& share) {
        json.add({{"runtime", share.runtime ? share.runtime->key : "native"},
                  {"samples", share.samples},
                  {"trusted", share.trusted},
                  {"reach_root", share.rooted},
                  {"only_c_frames", share.only_c_frames}});
    });
    json.add_objects("causes", stacks.causes, [&](const Cause& cause) {
        json.add({{"verdict", verdict_words(cause.verdict).key},
                  {"reason", reason_words(cause.reason).key},
                  {"module", text_or_null(cause.module)},
                  {"samples", cause.samples}});
        json.add_objects("functions", cause.culprits, [&](const Culprit& culprit) {
            json.add({{"name", culprit.function}, {"samples", culprit.samples}});
        });
    });
    json.add_objects("no_symbols", diagnosis.unnamed, [&](const Unnamed& unnamed) {
        json.add({{"module", text_or_null(unnamed.module)}, {"samples", unnamed.samples}});
    });
    json.add_array("remedies", diagnosis.remedies);
    return json.finish();
}

class Health {
public:
    explicit Health(Host host) : host_(host) {}

    void command(Operands) {
        if (const char* given = host_.option("min-whole")) least_ = parse_percent(given);
        host_.read();
    }

    void begin(const perfplug_recording& recording) { examiner_.begin(recording); }

    uint64_t classify(const perfplug_frame& frame, uint32_t space) {
        examiner_.classify(frame, space);
        return frame.place;
    }

    void finish(const perfplug_profile& profile) {
        diagnosis_ = examiner_.finish(profile, Examiner::Roots::count);
    }

    int report() const {
        host_.write(host_.flag("json") ? as_json(diagnosis_) : as_screen(diagnosis_));
        return least_ ? hold_to(*least_) : PERFPLUG_OK;
    }

private:
    // A lost sample has no whole stack. The filters' choice is taken to have lost its share.
    int hold_to(double least) const {
        constexpr int cannot_tell = 3;
        const StackHealth& stacks = diagnosis_.stacks;
        const uint64_t trusted = stacks.trusted(), samples = stacks.samples;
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
                      "{} of {} ({}) are whole after repair{}; --min-whole asks for {}%",
                      stacks.counts_time ? stacks.describe(trusted) : std::to_string(trusted),
                      stacks.describe(samples), percent(trusted, samples), with_loss, least);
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
    Examiner examiner_{host_};
    Diagnosis diagnosis_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Health>({
    .name = "health",
    .summary = "say how many stacks can be trusted, and which code broke the rest",
    .options = perfplug::options,
    .traits = PERFPLUG_SUMS_UP,
    .reads_culprits = true,
});
