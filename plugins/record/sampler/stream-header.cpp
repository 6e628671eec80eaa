// SPDX-License-Identifier: MIT
// The layouts are those of perf's Documentation/perf.data-file-format.txt.
#include <sys/utsname.h>

#include <fstream>

#include "common/base/text.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {
namespace {

Bytes stored_attr(const Event& event) {
    return bytes_of(&event.attr, event.attr.size);
}

void add_string(ByteBuilder& section, std::string_view text) {
    const size_t padding = word_size - text.size() % word_size;
    section.put<uint32_t>(text.size() + padding);
    section.append(bytes_of(text.data(), text.size())).zeros(padding);
}

uint64_t nanoseconds(const timespec& time) {
    return uint64_t(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

// All of /proc/cpuinfo would take long on a large machine.
std::string processor_name() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line) && !line.empty();)
        if (const std::string_view key = trim(std::string_view(line).substr(0, line.find(':')));
            key == "model name" || key == "cpu")
            return std::string(trim(line.substr(line.find(':') + 1)));
    return "";
}

class Sections {
public:
    explicit Sections(ByteBuilder& stream) : stream_(stream) {}

    template <class Fill>
    void add(Feature number, Fill fill) {
        fill(record_.begin_record(RECORD_FEATURE).u64(number));
        stream_.append(record_.pad().end_record());
    }
    void add_text(Feature number, std::string_view text) {
        if (!text.empty()) add(number, [&](ByteBuilder& section) { add_string(section, text); });
    }

private:
    ByteBuilder& stream_;
    ByteBuilder record_{std::endian::native};
};

void describe_machine(Sections& sections) {
    utsname system{};
    uname(&system);
    sections.add_text(FEATURE_HOSTNAME, system.nodename);
    sections.add_text(FEATURE_OSRELEASE, system.release);
    sections.add_text(FEATURE_VERSION, PACKAGE_STRING);
    sections.add_text(FEATURE_ARCH, system.machine);
    sections.add(FEATURE_NRCPUS, [](ByteBuilder& section) {
        section.put<uint32_t>(
            std::max<long>(sysconf(_SC_NPROCESSORS_CONF), online_cpus().back() + 1));
        section.put<uint32_t>(online_cpus().size());
    });
    sections.add_text(FEATURE_CPUDESC, processor_name());
    sections.add(FEATURE_TOTAL_MEM, [](ByteBuilder& section) {
        section.u64(uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) >> 10);
    });
}

void describe_clock(clockid_t clock, Sections& sections) {
    constexpr uint32_t clock_data_version = 1;
    timespec resolution{};
    clock_getres(clock, &resolution);
    sections.add(FEATURE_CLOCKID,
                 [&](ByteBuilder& section) { section.u64(nanoseconds(resolution)); });
    sections.add(FEATURE_CLOCK_DATA, [&](ByteBuilder& section) {
        section.put(clock_data_version).put<uint32_t>(clock);
        section.u64(time_by(CLOCK_REALTIME)).u64(time_by(clock));
    });
}

} // namespace

uint64_t time_by(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return nanoseconds(now);
}

void describe_recording(const std::deque<Event>& events, ByteBuilder& stream) {
    stream.u64(file_magic).u64(pipe_header_size);
    ByteBuilder record(std::endian::native);
    for (const Event& event : events) {
        record.begin_record(RECORD_ATTR).append(stored_attr(event)).words(event.ids);
        stream.append(record.end_record());
    }
    Sections sections(stream);
    describe_machine(sections);
    sections.add(FEATURE_EVENT_DESC, [&](ByteBuilder& section) {
        section.put<uint32_t>(events.size()).put(events.front().attr.size);
        for (const Event& event : events) {
            section.append(stored_attr(event)).put<uint32_t>(event.ids.size());
            add_string(section, event.name);
            section.words(event.ids);
        }
    });
    // The times of the first and the last sample are filled in at the end.
    sections.add(FEATURE_SAMPLE_TIME, [](ByteBuilder& section) { section.u64(0).u64(0); });
    describe_clock(events.front().attr.clockid, sections);
    for (const Event& event : events) {
        record.begin_record(RECORD_EVENT_UPDATE).u64(update_of_name).u64(event.ids.front());
        stream.append(
            record.append(bytes_of(event.name.c_str(), event.name.size() + 1)).pad().end_record());
    }
}

} // namespace perfplug::record
