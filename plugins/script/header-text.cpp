// SPDX-License-Identifier: MIT
#include "plugins/script/header-text.h"

#include <sys/stat.h>

#include <ctime>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/perf-data/attr.h"
#include "common/perf-data/features.h"

namespace perfplug {
namespace {

// By number, from 1.
constexpr std::string_view feature_names =
    "TRACING_DATA BUILD_ID HOSTNAME OSRELEASE VERSION ARCH NRCPUS CPUDESC CPUID TOTAL_MEM CMDLINE "
    "EVENT_DESC CPU_TOPOLOGY NUMA_TOPOLOGY BRANCH_STACK PMU_MAPPINGS GROUP_DESC AUXTRACE STAT "
    "CACHE "
    "SAMPLE_TIME MEM_TOPOLOGY CLOCKID DIR_FORMAT BPF_PROG_INFO BPF_BTF COMPRESSED CPU_PMU_CAPS "
    "CLOCK_DATA HYBRID_TOPOLOGY PMU_CAPS CPU_DOMAIN_INFO E_MACHINE CLN_SIZE";
constexpr std::string_view rule = "# ========\n";
constexpr uint64_t second = 1'000'000'000, microsecond = 1000;

std::string local_time(time_t seconds, const char* format) {
    tm parts{};
    char text[64] = "";
    return localtime_r(&seconds, &parts) && std::strftime(text, sizeof text, format, &parts) ? text
                                                                                             : "";
}

std::string seconds_text(uint64_t time) {
    return fmt::format("{}.{:06}", time / second, time % second / microsecond);
}

std::string_view clock_name(uint32_t id) {
    switch (id) {
    case CLOCK_MONOTONIC: return "monotonic";
    case CLOCK_MONOTONIC_RAW: return "monotonic_raw";
    case CLOCK_REALTIME: return "realtime";
    case CLOCK_BOOTTIME: return "boottime";
    case CLOCK_TAI: return "tai";
    default: return "(not found)";
    }
}

// A count, then that many items, which are joined with commas.
template <class ReadItem>
std::string read_list(Cursor& cursor, ReadItem read_item) {
    std::string list;
    for (uint32_t left = cursor.u32(); left; --left) list += read_item() + (left > 1 ? ", " : "");
    return list.empty() ? "not available" : list;
}

std::string read_capabilities(Cursor& cursor) {
    return read_list(cursor, [&] {
        const std::string_view name = read_string(cursor);
        return fmt::format("{}={}", name, read_string(cursor));
    });
}

class HeaderText {
public:
    HeaderText(const Host& host, const perfplug_recording& recording)
        : host_(host), recording_(recording), order_(byte_order(recording.big_endian)) {}

    std::string whole() {
        text_ = rule;
        add_file_facts();
        if (recording_.is_pipe) text_.append(rule).append("#\n");
        std::string missing;
        uint32_t number = 0;
        for (const std::string_view name : split(feature_names, ' ')) {
            const Bytes section = host_.feature(++number);
            try {
                if (section.data())
                    add_section(number, name, Cursor(section, order_));
                else if (number < FEATURE_CPU_DOMAIN_INFO) // as perf 6.1 has it
                    missing.append(name).append(" ");
            } catch (const OutOfBounds&) {
                line("{}: unable to read", name);
            }
        }
        if (recording_.is_pipe) return text_;
        line("missing features: {}", missing);
        return text_.append(rule).append("#\n");
    }

private:
    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        text_ += "# " + printable(fmt::vformat(format, fmt::make_format_args(args...))) + '\n';
    }

    // A file starts: magic, header size, attr size, then offset and size of attrs and of data.
    void add_file_facts() {
        const std::string name = recording_.path;
        std::string path = name == "-" ? "/dev/stdin" : name;
        if (is_regular_file(path + "/data")) path += "/data";
        struct stat status {};
        stat(path.c_str(), &status);
        uint8_t start[file_header_size] = {};
        const bool is_file = !recording_.is_pipe && S_ISREG(status.st_mode) &&
                             pread(open_regular_file(path).get(), start, sizeof start, 0) > 0;
        Cursor cursor(start, order_);
        const bool is_first_version = text_of(cursor.take(word_size)) == "PERFFILE";
        cursor.skip(2 * word_size + section_size);
        const uint64_t offset = cursor.u64(), size = cursor.u64();
        line("captured on    : {}", local_time(status.st_mtime, "%a %b %e %T %Y"));
        line("header version : {}", is_file && is_first_version ? 0 : 1);
        line("data offset    : {}", offset);
        line("data size      : {}", size);
        line("feat offset    : {}", offset + size);
    }

    void add_section(uint32_t number, std::string_view name, Cursor cursor) {
        switch (number) {
        case FEATURE_HOSTNAME: return line("hostname : {}", read_string(cursor));
        case FEATURE_OSRELEASE: return line("os release : {}", read_string(cursor));
        case FEATURE_VERSION: return line("perf version : {}", read_string(cursor));
        case FEATURE_ARCH: return line("arch : {}", read_string(cursor));
        case FEATURE_NRCPUS: return add_cpu_counts(cursor);
        case FEATURE_CPUDESC: return line("cpudesc : {}", read_string(cursor));
        case FEATURE_CPUID: return line("cpuid : {}", read_string(cursor));
        case FEATURE_TOTAL_MEM: return line("total memory : {} kB", cursor.u64());
        case FEATURE_CMDLINE: return add_command_line(cursor);
        case FEATURE_EVENT_DESC: return add_events(cursor);
        case FEATURE_PMU_MAPPINGS: return add_pmu_numbers(cursor);
        case FEATURE_GROUP_DESC: return add_groups(cursor);
        case FEATURE_SAMPLE_TIME: return add_sample_times(cursor);
        case FEATURE_CLOCKID: return line("clockid frequency: {} MHz", cursor.u64() * microsecond);
        case FEATURE_BPF_PROG_INFO:
            text_ += bpf_programs_text(cursor.rest(), host_.feature(FEATURE_BPF_BTF), order_);
            return;
        case FEATURE_BPF_BTF: return add_btf_ids(cursor);
        case FEATURE_COMPRESSED: return add_compression(cursor);
        case FEATURE_CPU_PMU_CAPS:
            return line("cpu pmu capabilities: {}", read_capabilities(cursor));
        case FEATURE_CLOCK_DATA: return add_reference_time(cursor);
        case FEATURE_PMU_CAPS: return add_pmu_capabilities(cursor);
        case FEATURE_E_MACHINE:
            line("e_machine : {}", cursor.u32());
            return line("  e_flags : {}", cursor.u32());
        case FEATURE_CLN_SIZE: return line("cacheline size: {}", cursor.u32());
        case FEATURE_CPU_DOMAIN_INFO:
        case FEATURE_CPU_TOPOLOGY:
        case FEATURE_NUMA_TOPOLOGY:
        case FEATURE_MEM_TOPOLOGY: return add_mention(name);
        default:
            if (!recording_.is_pipe) add_section_of_file(number, name, cursor);
        }
    }

    // perf passes over these in a pipe.
    void add_section_of_file(uint32_t number, std::string_view name, Cursor& cursor) {
        switch (number) {
        case FEATURE_BRANCH_STACK: return line("contains samples with branch stack");
        case FEATURE_AUXTRACE: return line("contains AUX area data (e.g. instruction trace)");
        case FEATURE_STAT: return line("contains stat data");
        case FEATURE_DIR_FORMAT: return line("directory data version : {}", cursor.u64());
        case FEATURE_CACHE:
        case FEATURE_HYBRID_TOPOLOGY: return add_mention(name);
        default: return;
        }
    }

    void add_mention(std::string_view name) { line("{} info available, use -I to display", name); }

    void add_cpu_counts(Cursor& cursor) {
        const uint32_t available = cursor.u32(), online = cursor.u32();
        line("nrcpus online : {}", online);
        line("nrcpus avail : {}", available);
    }

    void add_command_line(Cursor& cursor) {
        std::string words;
        for (const std::string_view word : read_strings(cursor)) {
            for (const char c : word) words.append(c == '\'' ? "\\" : "") += c;
            words += ' ';
        }
        line("cmdline : {}", words);
    }

    void add_events(const Cursor& cursor) {
        for (const EventDescription& event : decode_event_descriptions(cursor.rest(), order_)) {
            std::string ids;
            for (const uint64_t id : event.ids)
                ids += fmt::format("{} {}", ids.empty() ? ", id = {" : ",", id);
            line("event : name = {}, {}{}{}", event.name, ids, ids.empty() ? "" : " }",
                 attr_text(decode_attr(event.attr, order_)));
        }
    }

    void add_pmu_numbers(Cursor& cursor) {
        line("pmu mappings: {}", read_list(cursor, [&] {
                 const uint32_t type = cursor.u32();
                 return fmt::format("{} = {}", read_string(cursor), type);
             }));
    }

    void add_groups(Cursor& cursor) {
        const auto events = events_of(recording_);
        for (uint32_t left = cursor.u32(); left; --left) {
            const std::string_view name = read_string(cursor);
            const uint64_t leader = cursor.u32(), count = cursor.u32();
            if (leader + count > events.size()) throw OutOfBounds();
            std::string members;
            for (const perfplug_event* event : events.subspan(leader, count))
                members.append(members.empty() ? "" : ",").append(event->name);
            if (count > 1) line("group: {}{{{}}}", name == "{anon_group}" ? "" : name, members);
        }
    }

    void add_sample_times(Cursor& cursor) {
        constexpr double millisecond = 1e6;
        const uint64_t first = cursor.u64(), last = cursor.u64();
        line("time of first sample : {}", seconds_text(first));
        line("time of last sample : {}", seconds_text(last));
        line("sample duration : {:10.3f} ms", double(last - first) / millisecond);
    }

    void add_btf_ids(Cursor& cursor) {
        for (uint32_t left = cursor.u32(); left; --left) {
            line("btf info of id {}", cursor.u32());
            cursor.skip(cursor.u32());
        }
    }

    void add_compression(Cursor& cursor) {
        constexpr uint32_t zstd = 1;
        cursor.skip(sizeof(uint32_t)); // the section's version
        const uint32_t type = cursor.u32(), level = cursor.u32(), ratio = cursor.u32();
        line("compressed : {}, level = {}, ratio = {}", type == zstd ? "Zstd" : "Unknown", level,
             ratio);
    }

    void add_reference_time(Cursor& cursor) {
        cursor.skip(sizeof(uint32_t)); // the section's version
        const uint32_t clock = cursor.u32();
        const uint64_t wall = cursor.u64(), own = cursor.u64();
        line("clockid: {} ({})", clock_name(clock), clock);
        line("reference time: {}.{:06} = {} (TOD) = {}.{:09} ({})",
             local_time(time_t(wall / second), "%F %T"), wall % second / microsecond,
             seconds_text(wall), own / second, own % second, clock_name(clock));
    }

    void add_pmu_capabilities(Cursor& cursor) {
        for (uint32_t left = cursor.u32(); left; --left) {
            const std::string capabilities = read_capabilities(cursor);
            line("{} pmu capabilities: {}", read_string(cursor), capabilities);
        }
    }

    const Host& host_;
    const perfplug_recording& recording_;
    std::endian order_;
    std::string text_;
};

} // namespace

std::string header_text(const Host& host, const perfplug_recording& recording) {
    if (!recording.path || !host.can(PERFPLUG_RECORDS))
        fail_usage("--header needs the recording's header, which this host doesn't pass on");
    return HeaderText(host, recording).whole();
}

} // namespace perfplug
