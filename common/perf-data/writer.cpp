// SPDX-License-Identifier: MIT
#include "common/perf-data/writer.h"

#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/base/text.h"

namespace perfplug {
namespace {

constexpr uint64_t bytes_between_cuts = 4 << 10;

// perf refuses a whole recording for one record that it doesn't know.
bool is_safe_for_perf(uint32_t type) {
    return is_known_record(type) && type != RECORD_DEFERRED_CHAIN && type <= RECORD_FINISHED_INIT;
}

// These tell how the input was stored, and are not true of the output.
bool describes_storage(uint32_t feature) {
    return feature == FEATURE_COMPRESSED || feature == FEATURE_DIR_FORMAT;
}

// Without these, perf goes by the recorded binaries and by its own machine.
bool is_only_a_hint(uint32_t feature) {
    return feature == FEATURE_E_MACHINE || feature == FEATURE_CLN_SIZE;
}

// Each perf ends a pipe's sections with the first number that it doesn't know. perf 7.0 takes an
// older one's for a damaged section and gives up, so we pass the input's on and make up none.
bool ends_features(Bytes record, std::endian order) {
    return record_type(record.data(), order) == RECORD_FEATURE &&
           record.size() == record_header_size + word_size &&
           !is_flag_feature(record_body(record, order).u64());
}

[[noreturn]] void fail_to_write() {
    throw WriteFailed(errno);
}

// perf refuses a file whose attrs are longer than its own, even if the rest is unused.
size_t needed_size(Bytes attr) {
    while (attr.size() >= PERF_ATTR_SIZE_VER7 + word_size &&
           load<uint64_t>(attr.last(word_size).data(), std::endian::native) == 0)
        attr = attr.first(attr.size() - word_size);
    return attr.size();
}

// Adds an attr of `size` bytes, which says so.
void append_attr(ByteBuilder& builder, Bytes attr, uint32_t size) {
    constexpr size_t size_offset = offsetof(perf_event_attr, size);
    attr = attr.first(std::min<size_t>(attr.size(), size));
    builder.append(attr.first(size_offset)).put(size);
    builder.append(attr.subspan(size_offset + sizeof size)).zeros(size - attr.size());
}

} // namespace

WriteFailed::WriteFailed(int error_number)
    : Error(fmt::format("could not write the recording: {}", std::strerror(error_number))) {}

Writer::Writer(FILE* output, Format format, const Header& header)
    : output_(output), format_(format), header_(&header), record_(header.order) {
    if (format == Format::pipe) {
        put(ByteBuilder(header.order).u64(file_magic).u64(pipe_header_size).bytes());
        send_header();
        // Without these, perf script would make up names before it came to EVENT_DESC.
        if (!header.is_pipe) send_names();
        return;
    }
    put(std::array<uint8_t, file_header_size>());
    put_events();
    data_offset_ = position_;
    cuts_.push_back(position_);
    put_start(0, {}); // as perf does, so that the file can be read even if we are killed
}

void Writer::put(Bytes bytes) {
    if (bytes.empty()) return;
    if (fwrite(bytes.data(), bytes.size(), 1, output_) != 1) fail_to_write();
    position_ += bytes.size();
}

void Writer::write(Bytes record) {
    const uint32_t type = record_type(record.data(), header_->order);
    const bool is_file = format_ == Format::file;
    if (stands_for_header(type)) {
        if (!is_file) send_header();
        if (!is_file && ends_features(record, header_->order)) put(record);
    } else if (type == RECORD_BUILD_ID && is_file) {
        build_ids_.insert(build_ids_.end(), record.begin(), record.end());
    } else if (!is_safe_for_perf(type)) {
        ++omitted_records_;
    } else {
        if (type == RECORD_AUXTRACE && is_file)
            trace_index_.insert(trace_index_.end(),
                                {position_, record_size(record.data(), header_->order)});
        put(record);
        if (is_file && position_ - cuts_.back() >= bytes_between_cuts) cuts_.push_back(position_);
        if (type == RECORD_FINISHED_ROUND && !is_file && fflush(output_) != 0) fail_to_write();
    }
}

// ---- Pipes ----

// Sends what the header has gained, in the order that a second pass would give it too.
void Writer::send_header() {
    for (; events_written_ < header_->events.size(); ++events_written_) {
        const Event& event = header_->events[events_written_];
        append_attr(record_.begin_record(RECORD_ATTR), event.stored_attr, event.stored_attr.size());
        if (!record_.words(event.ids).fits_a_record())
            fail("the event {} has too many ids for a pipe; write a file with -o",
                 printable(event.name));
        put(record_.end_record());
    }
    for (const auto& [number, section] : header_->features)
        if (number > FEATURE_BUILD_ID) send_feature(number, section);
    for (const auto& [number, section] : header_->features)
        if (number <= FEATURE_BUILD_ID) send_feature(number, section);
}

// The section's entries are records already, but perf leaves their type 0.
void Writer::send_build_ids(Bytes section) {
    while (section.size() >= record_header_size) {
        const size_t size = record_size(section.data(), header_->order);
        if (size < record_header_size || size > section.size()) break;
        put(record_.begin_record(RECORD_BUILD_ID, record_misc(section.data(), header_->order))
                .append(section.subspan(record_header_size, size - record_header_size))
                .end_record());
        section = section.subspan(size);
    }
}

void Writer::send_feature(uint32_t number, Bytes section) {
    if (features_sent_[number]) return;
    features_sent_.set(number);
    if (describes_storage(number) || number == FEATURE_AUXTRACE) return;
    if (section.empty() && !is_flag_feature(number)) return;
    if (number == FEATURE_BUILD_ID) return send_build_ids(section);
    if (number == FEATURE_TRACING_DATA) {
        ByteBuilder data(header_->order);
        data.append(section).pad();
        put(record_.begin_record(RECORD_TRACING_DATA)
                .put<uint32_t>(data.size())
                .pad()
                .end_record());
        return put(data.bytes());
    }
    record_.begin_record(RECORD_FEATURE).u64(number).append(section).pad();
    // `perf report` gives up on a pipe with a section that is newer than itself. What was a pipe
    // already has such a one in its end mark.
    const uint32_t first_unsafe = header_->is_pipe ? FEATURE_JIT_NAMES : FEATURE_CPU_DOMAIN_INFO;
    if (number < first_unsafe && record_.fits_a_record())
        put(record_.end_record());
    else if (!is_only_a_hint(number))
        omitted_features_.push_back(number);
}

void Writer::send_names() {
    for (const Event& event : header_->events) {
        if (event.ids.empty() && event.index > 0) continue;
        record_.begin_record(RECORD_EVENT_UPDATE).u64(update_of_name);
        record_.u64(event.ids.empty() ? 0 : event.ids.front());
        record_.text(event.name).pad();
        if (record_.fits_a_record()) put(record_.end_record());
    }
}

// ---- Files ----

// The ids of all events, then an attr of one size for each, with the section of its ids.
void Writer::put_events() {
    size_t attr_size = 0;
    for (const Event& event : header_->events)
        attr_size = std::max(attr_size, needed_size(event.stored_attr));
    ByteBuilder table(header_->order);
    for (const Event& event : header_->events) {
        append_attr(table, event.stored_attr, attr_size);
        table.u64(position_).u64(event.ids.size() * word_size);
        put(ByteBuilder(header_->order).words(event.ids).bytes());
    }
    attr_entry_size_ = attr_size + section_size;
    attrs_offset_ = position_;
    events_written_ = header_->events.size();
    put(table.bytes());
}

std::map<uint32_t, Bytes> Writer::final_sections() {
    std::map<uint32_t, Bytes> sections;
    for (const auto& [number, section] : header_->features)
        if (!describes_storage(number)) sections[number] = section;
    if (!build_ids_.empty()) {
        Bytes& section = sections[FEATURE_BUILD_ID];
        all_build_ids_.assign(section.begin(), section.end());
        all_build_ids_.insert(all_build_ids_.end(), build_ids_.begin(), build_ids_.end());
        section = all_build_ids_;
    }
    if (!trace_index_.empty() || sections.contains(FEATURE_AUXTRACE)) {
        record_ = ByteBuilder(header_->order);
        sections[FEATURE_AUXTRACE] =
            record_.u64(trace_index_.size() / 2).words(trace_index_).bytes();
    }
    return sections;
}

void Writer::put_sections(const std::map<uint32_t, Bytes>& sections) {
    ByteBuilder table(header_->order);
    uint64_t offset = position_ + sections.size() * section_size;
    for (const auto& [number, section] : sections) {
        table.u64(offset).u64(section.size());
        offset += section.size();
    }
    put(table.bytes());
    for (const auto& [number, section] : sections) put(section);
}

void Writer::finish() {
    if (format_ == Format::pipe) return;
    // A size of 0 would say that the recorder was killed.
    if (position_ == data_offset_) put(record_.begin_record(RECORD_FINISHED_ROUND).end_record());
    const uint64_t data_size = position_ - data_offset_;
    const std::map<uint32_t, Bytes> sections = final_sections();
    put_sections(sections);
    if (events_written_ < header_->events.size()) put_events();
    put_start(data_size, sections);
}

void Writer::finish_without_growing() {
    __fpurge(output_);
    clearerr(output_);
    struct stat status {};
    if (fstat(fileno(output_), &status) != 0) fail_to_write();
    uint64_t needed = record_header_size;
    for (const auto& [number, section] : final_sections()) needed += section_size + section.size();
    while (!cuts_.empty() && cuts_.back() + needed > uint64_t(status.st_size)) cuts_.pop_back();
    if (cuts_.size() < 2) throw WriteFailed(ENOSPC);
    position_ = cuts_.back();
    while (!trace_index_.empty() && trace_index_.end()[-2] >= position_)
        trace_index_.resize(trace_index_.size() - 2);
    if (fseeko(output_, off_t(position_), SEEK_SET) != 0) fail_to_write();
    finish();
    if (ftruncate(fileno(output_), off_t(position_)) != 0) fail_to_write();
}

// Goes back to write the file's header, and so flushes the output.
void Writer::put_start(uint64_t data_size, const std::map<uint32_t, Bytes>& sections) {
    constexpr uint32_t word_bits = 64;
    std::array<uint64_t, feature_bit_count / word_bits> bitmap{};
    for (const auto& [number, section] : sections)
        bitmap[number / word_bits] |= uint64_t{1} << number % word_bits;
    ByteBuilder start(header_->order);
    start.u64(file_magic).u64(file_header_size).u64(attr_entry_size_);
    start.u64(attrs_offset_).u64(events_written_ * attr_entry_size_);
    start.u64(data_offset_).u64(data_size).zeros(section_size).words(bitmap);
    if (fseeko(output_, 0, SEEK_SET) != 0 ||
        fwrite(start.bytes().data(), start.size(), 1, output_) != 1 ||
        fseeko(output_, off_t(position_), SEEK_SET) != 0)
        fail_to_write();
}

std::vector<std::string> Writer::omissions() const {
    std::vector<std::string> sentences;
    if (omitted_records_)
        sentences.push_back(fmt::format("left out {} of types for which perf 6.12 refuses a file",
                                        counted(omitted_records_, "record")));
    for (const uint32_t number : omitted_features_)
        sentences.push_back(fmt::format(
            "left out header section {}, for which a pipe has no place; a file (-o) keeps it",
            number));
    return sentences;
}

} // namespace perfplug
