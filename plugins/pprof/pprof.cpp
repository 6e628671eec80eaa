// SPDX-License-Identifier: MIT
// `perfplug pprof`: the profile as gzipped profile.proto.
#define ZLIB_CONST
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <chrono>

#include "common/base/handle.h"
#include "common/perf-data/off-cpu-event.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "common/profile/labels.h"
#include "common/profile/stack-health.h"
#include "common/profile/wait-view.h"
#include "plugins/pprof/locations.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {no_idle_option, PERFPLUG_END_OF_OPTIONS};

constexpr size_t batch_size = 1 << 18;

uint64_t mean_weight(const perfplug_profile& profile, const perfplug_event& event) {
    uint64_t samples = 0, weight = 0;
    for (const perfplug_tally* tally : tallies_of(profile)) {
        if (tally->event != &event) continue;
        samples += tally->samples;
        weight += tally->weight;
    }
    return samples ? weight / samples : 0;
}

// Parca and Pyroscope know CPU time as "cpu" and wall-clock time as "wall", and split their
// selectors at colons.
std::vector<std::string> type_names(const perfplug_profile& profile,
                                    std::span<const perfplug_event* const> events) {
    std::vector<std::string> names;
    for (const perfplug_event* event : events) {
        const bool is_time = !*profile.weight_unit && weight_unit(profile, *event) == "nanoseconds";
        std::string name(!is_time                            ? without_modifiers(event->name)
                         : event->name == off_cpu_event_name ? "off_cpu"
                         : event->name == wall_event_name    ? "wall"
                         : event->name == wakeup_event_name  ? wakeup_event_name
                                                             : "cpu");
        if (std::ranges::count(names, name)) name = event->name;
        std::ranges::replace(name, ':', '_');
        names.push_back(name);
    }
    return names;
}

// A message is a run of fields, so the profile can be compressed a batch at a time.
class Encoder {
public:
    Encoder(const Host& host, const perfplug_profile& profile, const KernelImages& kernel_images)
        : host_(host),
          profile_(profile),
          events_(sampled_events(profile)),
          types_(type_names(profile, events_)),
          locations_(host, strings_, kernel_images) {
        constexpr int gzip_header = 16, memory_level = 8;
        const int status = deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + gzip_header,
                                        memory_level, Z_DEFAULT_STRATEGY);
        if (status != Z_OK) fail("cannot compress the profile: {}", zError(status));
    }

    void write(uint64_t start, uint64_t duration) {
        write_header(start, duration);
        for (const perfplug_tally* tally : waits_.shown(tallies_of(profile_))) {
            write_sample(*tally);
            if (batch_.size() > batch_size) compress_batch(Z_NO_FLUSH);
        }
        locations_.write(message_);
        for (const std::string& text : strings_.table())
            message_.add_string(proto::ProfileField::string_table, text);
        compress_batch(Z_FINISH);
    }

private:
    void compress_batch(int flush) {
        stream_.next_in = reinterpret_cast<const Bytef*>(batch_.data());
        stream_.avail_in = batch_.size();
        do {
            Bytef block[1 << 16];
            stream_.next_out = block;
            stream_.avail_out = sizeof block;
            deflate(&stream_, flush);
            host_.write(text_of({block, sizeof block - stream_.avail_out}));
            stream_.next_out = nullptr;
        } while (stream_.avail_out == 0);
        batch_.clear();
    }

    void write_type(proto::ProfileField field, size_t event) {
        proto::Builder<proto::ValueTypeField> type(message_, field);
        type.add_uint64(proto::ValueTypeField::type, strings_.index(types_[event]));
        type.add_uint64(proto::ValueTypeField::unit,
                        strings_.index(weight_unit(profile_, *events_[event])));
    }

    void write_header(uint64_t start, uint64_t duration) {
        for (size_t event = 0; event < events_.size(); ++event)
            write_type(proto::ProfileField::sample_type, event);
        message_.add_uint64(proto::ProfileField::default_sample_type, strings_.index(types_[0]));
        write_type(proto::ProfileField::period_type, 0);
        message_.add_uint64(proto::ProfileField::period, mean_weight(profile_, *events_[0]));
        message_.add_uint64(proto::ProfileField::time_nanos, start);
        message_.add_uint64(proto::ProfileField::duration_nanos, duration);
    }

    void write_sample(const perfplug_tally& tally) {
        numbers_.clear();
        for (const FrameId frame : waits_.frames_of(tally))
            numbers_.push_back(locations_.id_of(frame));
        sample_.clear();
        proto::Builder<proto::SampleField> sample(sample_);
        sample.add_packed_uint64(proto::SampleField::location_id, numbers_.begin(), numbers_.end());

        numbers_.clear();
        for (const perfplug_event* event : events_)
            numbers_.push_back(event == tally.event ? tally.weight : 0);
        sample.add_packed_uint64(proto::SampleField::value, numbers_.begin(), numbers_.end());

        sample_ += labels_of(*tally.thread, *tally.stack);
        if (tally.state) add_state(tally);
        message_.add_message(proto::ProfileField::sample, sample_);
    }

    const std::string& labels_of(const perfplug_thread& thread, const perfplug_stack& stack) {
        const VerdictWords& verdict = verdict_words(stack.verdict);
        std::string& labels = labels_[thread.id][is_unsampled(stack) ? std::size(all_verdicts)
                                                                     : size_t(verdict.verdict)];
        if (!labels.empty()) return labels;
        add_label(labels, "comm", thread.comm);
        add_label(labels, "pid", proto::LabelField::num, thread.pid);
        add_label(labels, "tid", proto::LabelField::num, thread.tid);
        add_label(labels, "verdict", verdict_key(stack.verdict, stack.reason));
        return labels;
    }

    void add_state(const perfplug_tally& tally) {
        const Wait wait = waits_.wait_of(tally);
        add_label(sample_, "state",
                  wait.kind == PERFPLUG_RUNNING    ? "running"
                  : wait.kind == PERFPLUG_RUNNABLE ? "runnable"
                  : wait.is_idle                   ? "idle"
                                                   : "asleep");
        if (wait.kind > PERFPLUG_ASLEEP) add_label(sample_, "wait", state_name(wait.kind));
    }

    void add_label(std::string& encoded, const char* key, proto::LabelField field, int64_t value) {
        proto::Builder<proto::SampleField> sample(encoded);
        proto::Builder<proto::LabelField> label(sample, proto::SampleField::label);
        label.add_uint64(proto::LabelField::key, strings_.index(key));
        label.add_int64(field, value);
    }

    void add_label(std::string& encoded, const char* key, std::string_view text) {
        add_label(encoded, key, proto::LabelField::str, int64_t(strings_.index(text)));
    }

    Host host_;
    const perfplug_profile& profile_;
    std::vector<const perfplug_event*> events_;
    std::vector<std::string> types_; // of those
    StringTable strings_;
    Locations locations_;
    WaitView waits_{host_};
    z_stream stream_{};
    Handle<z_stream, deflateEnd> stream_owner_{&stream_};
    IdTable<std::array<std::string, std::size(all_verdicts) + 1>> labels_; // encoded, by thread
    std::vector<uint64_t> numbers_;
    std::string sample_, batch_;
    proto::Builder<proto::ProfileField> message_{batch_};
};

class Pprof {
public:
    explicit Pprof(Host host) : host_(host) {}

    void command(Operands) {
        if (isatty(fileno(host_.output())))
            fail_usage("a pprof profile is binary; name a file for it, such as -o profile.pb.gz");
        host_.read();
    }

    void begin(const perfplug_recording& recording) {
        order_ = byte_order(recording.big_endian);
        clocks_ = recorded_clocks(host_, recording);
        path_ = recording.path ? recording.path : "-";
    }

    void record(const perfplug_record& record) {
        kernel_images_.take(record, order_);
        if (record.type == PERF_RECORD_SAMPLE) end_ = std::max(end_, record.time);
    }

    void sample(const perfplug_sample& sample) {
        earliest_ = std::min(earliest_, sample.time - sample.duration);
        latest_ = std::max(latest_, sample.time);
    }

    void finish(const perfplug_profile& profile) const {
        if (profile.tally_count == 0)
            fail("there are no samples to write; check the recording and the filters");
        Encoder(host_, profile, kernel_images_).write(time_of_day(earliest_), latest_ - earliest_);
    }

private:
    // Without the clocks, go by the file, which was last written as the recording ended.
    uint64_t time_of_day(uint64_t time) const {
        if (clocks_) return clocks_->time_of_day + time - clocks_->sample_time;
        struct stat file {};
        const bool is_stored =
            (path_ == "-" ? fstat(STDIN_FILENO, &file) : stat(path_.c_str(), &file)) == 0 &&
            !S_ISFIFO(file.st_mode);
        const std::chrono::nanoseconds written =
            is_stored ? std::chrono::seconds(file.st_mtime)
                      : std::chrono::system_clock::now().time_since_epoch();
        return written.count() - (std::max(end_, latest_) - time);
    }

    Host host_;
    std::endian order_ = std::endian::native;
    KernelImages kernel_images_;
    std::optional<ClockPair> clocks_;
    std::string path_;
    uint64_t earliest_ = UINT64_MAX, latest_ = 0; // of the samples that are kept
    uint64_t end_ = 0;                            // of all
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Pprof>({
    .name = "pprof",
    .summary = "write a gzipped profile.proto, for pprof, Parca or Pyroscope",
    .options = perfplug::options,
});
