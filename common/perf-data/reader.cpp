// SPDX-License-Identifier: MIT
#include "common/perf-data/reader.h"

#include <cmath>

#include "common/perf-data/features.h"
#include "common/perf-data/header-builder.h"
#include "common/perf-data/read-ahead.h"

namespace perfplug {
namespace {

// Without a second thread, a batch is best small enough to stay in the nearest caches.
constexpr size_t records_in_small_batch = 128;
// A live recorder loses samples while we read a large program's code, unless we take them off it.
constexpr size_t batches_ahead = 16, batches_ahead_in_pipe = 48;
constexpr size_t max_prologue_bytes = 16 << 20;

bool ends_prologue(const Record& record) {
    return record.type == PERF_RECORD_SAMPLE || record.type == RECORD_FINISHED_ROUND ||
           record.type == RECORD_FINISHED_INIT;
}

// How many samples `lost_bytes` held, if `samples` were found in `good_bytes`.
uint64_t samples_in(double lost_bytes, uint64_t samples, uint64_t good_bytes) {
    if (lost_bytes == 0) return 0;
    const double estimate = lost_bytes * double(samples) / std::max(double(good_bytes), 1.0);
    return uint64_t(std::clamp(std::round(estimate), 1.0, double(most_lost_samples)));
}

} // namespace

struct Reader::State {
    explicit State(const std::string& path, Options given);
    void read_prologue();
    std::span<const Record> next_records();
    void fail_if_cut_short() const;

    Options options;
    StopRequests stop;
    Header header;
    Problems header_problems;
    HeaderBuilder builder{header, header_problems};
    uint64_t total_bytes = 0, bytes_read = 0; // the total of a pipe is 0
    bool has_several_files = false;
    std::optional<Sequencer> sequencer;

    // Copies of the records that were read to complete the header. They are handed out first,
    // then the record that ended them, which waits in `batch`.
    std::vector<Record> prologue;
    std::deque<std::vector<uint8_t>> prologue_bytes;
    enum class Stage : uint8_t { start, prologue, batches, last_batch, end } stage = Stage::start;
    Batch batch;
    std::optional<ReadAhead> read_ahead;
};

Reader::State::State(const std::string& path, Options given) : options(std::move(given)) {
    stop.interrupted = options.interrupted;
    header.path = path;
    std::vector<RecordingInput> inputs =
        options.descriptor < 0 ? open_recording(header, builder, header_problems, stop)
                               : open_pipe(options.descriptor, header, stop);
    if (!options.command_line.empty())
        builder.add_feature(FEATURE_CMDLINE, encode_strings(options.command_line, header.order));
    const std::string name = inputs.front().name();
    for (const RecordingInput& input : inputs)
        if (input.is_seekable()) total_bytes += input.end() - input.position();
    has_several_files = inputs.size() > 1;
    sequencer.emplace(std::move(inputs), header);
    read_prologue();
    if (header.events.empty())
        fail("{}: describes no event, so no sample can be read; did `perf record` fail?", name);
    builder.settle_names();
}

void Reader::State::read_prologue() {
    for (size_t size = 0;;) {
        sequencer->fill(batch, 1);
        if (batch.is_last) return;
        if (batch.records.size() == 0) continue;
        const Record& record = batch.records.from(0).front();
        size += sizeof record + record.data.size();
        if (ends_prologue(record) || size > max_prologue_bytes) return;
        builder.apply(record);
        prologue.push_back(record);
        prologue.back().data = prologue_bytes.emplace_back(record.data.begin(), record.data.end());
    }
}

std::span<const Record> Reader::State::next_records() {
    if (stage == Stage::start) {
        stage = Stage::prologue;
        return prologue;
    }
    Batch* current = &batch;
    if (stage == Stage::prologue) {
        prologue = {};
        prologue_bytes = {};
    } else if (options.workers && options.workers->any()) {
        if (!read_ahead)
            read_ahead.emplace(*sequencer, stop, *options.workers,
                               total_bytes ? batches_ahead : batches_ahead_in_pipe);
        current = &read_ahead->next();
    } else {
        sequencer->fill(batch, records_in_small_batch);
    }
    stage = current->is_last ? Stage::last_batch : Stage::batches;
    bytes_read = current->bytes_read;
    return current->records.from(0);
}

Reader::Reader(const std::string& path, Options options)
    : state_(std::make_unique<State>(path, std::move(options))) {}

Reader::~Reader() = default;

const Header& Reader::header() const {
    return state_->header;
}

// Records that were handed out may have turned into zeros, so no result can be trusted.
void Reader::State::fail_if_cut_short() const {
    if (sequencer->problems().has_lost_pages)
        fail("{}: it was cut short, or its disk failed, while it was read; run again", header.path);
}

bool Reader::take_batch() {
    while (state_->stage < State::Stage::last_batch) {
        const std::span<const Record> records = state_->next_records();
        state_->fail_if_cut_short();
        next_ = records.data();
        end_ = next_ + records.size();
        if (!records.empty()) return true;
    }
    state_->fail_if_cut_short();
    state_->stage = State::Stage::end;
    return false;
}

void Reader::update_header(const Record& record) {
    if (state_->stage == State::Stage::prologue) return;
    state_->builder.apply(record);
    state_->builder.settle_names();
}

double Reader::progress() const {
    if (state_->total_bytes == 0) return -1;
    return static_cast<double>(state_->bytes_read) / static_cast<double>(state_->total_bytes);
}

// Until the end, the other thread may be adding to the sequencer's problems.
std::vector<std::string> Reader::problems() const {
    Pace pace;
    for (const Event& event : header().events) pace.add_event(event.attr, event.name);
    std::vector<std::string> all = state_->header_problems.sentences(pace);
    if (const Losses& original = header().original; original.damaged || original.is_cut_off)
        all.emplace_back("it was repaired from a damaged recording, and lacks what that had lost");
    if (state_->stage == State::Stage::end)
        std::ranges::move(state_->sequencer->problems().sentences(pace), std::back_inserter(all));
    return all;
}

bool Reader::is_damaged() const {
    return state_->header_problems.is_damaged() ||
           (state_->stage == State::Stage::end && state_->sequencer->problems().is_damaged());
}

Losses Reader::losses() const {
    if (state_->stage != State::Stage::end) return {};
    const Problems &of_header = state_->header_problems, &seen = state_->sequencer->problems();
    const auto bounded = [](uint64_t count) { return std::min(count, most_lost_samples); };
    const uint64_t good_bytes =
        state_->bytes_read - std::min(state_->bytes_read, seen.lost_chunk_bytes);
    // Only the header of a single file tells how long the data is.
    const bool has_size = !header().is_pipe && !state_->has_several_files;

    Losses losses = header().original;
    losses.recorded = std::max(losses.recorded, seen.samples);
    losses.dropped =
        bounded(std::max(seen.lost_records, seen.lost_in_total)) + bounded(seen.lost_by_hardware);
    losses.damaged += seen.malformed_records + seen.samples_without_event +
                      (seen.ends_in_a_record && has_size && !of_header.ends_early) +
                      samples_in(double(seen.garbage_bytes), seen.samples, seen.sample_bytes) +
                      samples_in(double(of_header.cut_bytes) + double(seen.lost_chunk_bytes),
                                 seen.samples, good_bytes);
    losses.is_cut_off = losses.is_cut_off || of_header.ends_early || seen.ends_early ||
                        (seen.ends_in_a_record && !has_size);
    return losses;
}

} // namespace perfplug
