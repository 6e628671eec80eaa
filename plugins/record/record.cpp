// SPDX-License-Identifier: MIT
// `perfplug record`: samples a program, and unwinds and repairs its stacks as they come.
#include "common/plugin/define-plugin.h"
#include "plugins/record/recorder.h"

namespace perfplug::record {
namespace {

class RecordCommand {
public:
    explicit RecordCommand(Host host) : host_(host) {}

    void command(Operands operands) { recorder_.emplace(host_, Request(host_, operands)); }

    int begin(const perfplug_recording& recording) {
        if (!recorder_) return PERFPLUG_SKIP; // loaded with --plugin
        recorder_->begin(recording);
        return PERFPLUG_OK;
    }

    int sample(const perfplug_sample& sample) {
        return recorder_->wants(sample) ? PERFPLUG_OK : PERFPLUG_SKIP;
    }
    void record(const perfplug_record& record) { recorder_->add(record); }
    void finish(const perfplug_profile& profile) { recorder_->finish(profile); }
    void report() { recorder_->report(); }

private:
    Host host_;
    std::optional<Recorder> recorder_;
};

} // namespace
} // namespace perfplug::record

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::record::RecordCommand>({
    .name = "record",
    .summary = "record whole, named stacks of any program",
    .operands = "[[--] COMMAND...]",
    .options = perfplug::record::record_options,
    .needs = PERFPLUG_RECORDS | PERFPLUG_REGISTERS,
    .traits = PERFPLUG_RUNS_PROGRAM | PERFPLUG_SUMS_UP | PERFPLUG_STREAMS | PERFPLUG_HIDES_OPTIONS,
});
