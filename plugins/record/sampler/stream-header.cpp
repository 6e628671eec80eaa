// SPDX-License-Identifier: MIT
// The layouts are those of perf's Documentation/perf.data-file-format.txt.
#include <sys/utsname.h>

#include <fstream>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/perf-data/features.h"
#include "common/perf-data/writer.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {
namespace {

uint64_t nanoseconds(const timespec& time) {
    return uint64_t(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

// How far a time namespace has moved our clock from the kernel's.
uint64_t offset_of(clockid_t clock) {
    static const std::map<std::string, uint64_t> offsets = [] {
        std::map<std::string, uint64_t> all{{"monotonic", 0}, {"boottime", 0}};
        std::ifstream lines("/proc/self/timens_offsets");
        timespec offset{};
        for (std::string name; lines >> name >> offset.tv_sec >> offset.tv_nsec;)
            all[name] = nanoseconds(offset);
        return all;
    }();
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW) return offsets.at("monotonic");
    return clock == CLOCK_BOOTTIME ? offsets.at("boottime") : 0;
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

ByteBuilder section() {
    return ByteBuilder(std::endian::native);
}

void describe_machine(Header& header) {
    const auto add_text = [&](Feature number, std::string_view text) {
        ByteBuilder bytes = section();
        put_string(bytes, text);
        if (!text.empty()) header.features[number] = bytes.take();
    };
    utsname system{};
    uname(&system);
    add_text(FEATURE_HOSTNAME, system.nodename);
    add_text(FEATURE_OSRELEASE, system.release);
    add_text(FEATURE_VERSION, PACKAGE_STRING);
    add_text(FEATURE_ARCH, system.machine);
    add_text(FEATURE_CPUDESC, processor_name());
    const CpuList online = online_cpus();
    const uint32_t possible = std::max<long>(sysconf(_SC_NPROCESSORS_CONF), online.back() + 1);
    header.features[FEATURE_NRCPUS] = section().put(possible).put<uint32_t>(online.size()).take();
    header.features[FEATURE_TOTAL_MEM] =
        section().u64(uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) >> 10).take();
}

void describe_clock(clockid_t clock, Header& header) {
    constexpr uint32_t version = 1;
    timespec resolution{};
    clock_getres(clock, &resolution);
    header.features[FEATURE_CLOCKID] = section().u64(nanoseconds(resolution)).take();
    header.features[FEATURE_CLOCK_DATA] = section()
                                              .put(version)
                                              .put<uint32_t>(clock)
                                              .u64(time_by(CLOCK_REALTIME))
                                              .u64(time_by(clock))
                                              .take();
    // The times of the first and the last sample are filled in at the end.
    header.features[FEATURE_SAMPLE_TIME] = section().u64(0).u64(0).take();
}

void describe_events(Header& header) {
    ByteBuilder descriptions = section();
    descriptions.put<uint32_t>(header.events.size()).put(header.events.front().attr.size);
    for (Event& event : header.events) {
        event.stored_attr = section().append(bytes_of(&event.attr, event.attr.size)).take();
        descriptions.append(event.stored_attr).put<uint32_t>(event.ids.size());
        put_string(descriptions, event.name);
        descriptions.words(event.ids);
    }
    header.features[FEATURE_EVENT_DESC] = descriptions.take();
}

} // namespace

uint64_t time_by(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return nanoseconds(now) - offset_of(clock);
}

void describe_recording(const std::deque<Event>& events, ByteBuilder& stream) {
    Header header;
    header.events = events;
    describe_events(header);
    describe_machine(header);
    describe_clock(events.front().attr.clockid, header);
    char* bytes = nullptr;
    size_t size = 0;
    OwnedFile memory(open_memstream(&bytes, &size));
    if (!memory) throw std::bad_alloc();
    const Writer writer(memory.get(), Writer::Format::pipe, header);
    memory.reset();
    const Handle<char, std::free> owner(bytes);
    stream.append(bytes_of(bytes, size));
}

} // namespace perfplug::record
