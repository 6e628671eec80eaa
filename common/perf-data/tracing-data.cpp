// SPDX-License-Identifier: MIT
// The section, in the byte order that it names:
//
//     magic, version and a NUL, u8 big-endian, u8 size of perf's long, u32 page size
//     "header_page\0",  u64 size, text
//     "header_event\0", u64 size, text
//     u32 count of ftrace's formats; each: u64 size, text
//     u32 count of systems; each: name and a NUL, u32 count of formats; each: u64 size, text
//     u32 size, kallsyms (empty since Linux 4.3)
//     u32 size, printk_formats
//     from version 0.6: u64 size, saved_cmdlines
#include "common/perf-data/tracing-data.h"

#include <climits>

#include "common/base/text.h"

namespace perfplug {
namespace {

constexpr std::string_view magic = "\x17\x08\x44tracing";
constexpr size_t max_formats = 20'000;       // a kernel has about 3,000
constexpr size_t max_format_size = 1U << 20; // the longest have about 30 KB

std::string_view read_header_file(Cursor& cursor, std::string_view name) {
    if (cursor.terminated_text() != name) fail("it lacks {}", name);
    return text_of(cursor.take(cursor.u64()));
}

// A 32-bit perf may record a 64-bit kernel, whose pages start with a `commit` of its own long.
int kernel_long_size(std::string_view header_page, int perf_long_size) {
    for (const std::string_view line : split(header_page, '\n')) {
        if (line.find(" commit;") == std::string_view::npos) continue;
        if (line.find("size:4;") != std::string_view::npos) return sizeof(uint32_t);
        if (line.find("size:8;") != std::string_view::npos) return sizeof(uint64_t);
    }
    if (perf_long_size != sizeof(uint32_t) && perf_long_size != sizeof(uint64_t))
        fail("it says that a long has {} bytes", perf_long_size);
    return perf_long_size;
}

void read_formats(Cursor& cursor, std::string_view system, TracingData& data) {
    if (system.size() > NAME_MAX) fail("the name of a system of events is too long");
    for (uint32_t left = cursor.u32(); left > 0; --left) {
        const std::string_view text = text_of(cursor.take(cursor.u64()));
        if (text.size() > max_format_size) fail("an event's format is larger than 1 MiB");
        if (data.formats.size() == max_formats) fail("it has more than {} formats", max_formats);
        data.formats.push_back({system, text});
    }
}

// Lines such as: 0xffffffff830f0800 : "rcu_preempt"
void read_strings(std::string_view text, TracingData& data) {
    constexpr std::string_view prefix = "0x", separator = " : \"";
    for (std::string_view line : split(text, '\n')) {
        if (!line.starts_with(prefix) || !line.ends_with('"')) continue;
        line.remove_prefix(prefix.size());
        line.remove_suffix(1);
        const size_t end = line.find(separator);
        const auto address = parse_number<uint64_t>(line.substr(0, end), 16);
        if (address && end != std::string_view::npos)
            data.strings.push_back({*address, line.substr(end + separator.size())});
    }
}

} // namespace

TracingData parse_tracing_data(Bytes section) try {
    Cursor start(section, std::endian::native);
    if (text_of(start.take(magic.size())) != magic) fail("it has the wrong magic number");
    start.terminated_text();

    TracingData data;
    data.order = byte_order(start.u8() != 0);
    Cursor cursor(start.rest(), data.order);
    const int perf_long_size = cursor.u8();
    cursor.u32();
    data.long_size = kernel_long_size(read_header_file(cursor, "header_page"), perf_long_size);
    read_header_file(cursor, "header_event");
    read_formats(cursor, "ftrace", data);
    for (uint32_t left = cursor.u32(); left > 0; --left)
        read_formats(cursor, cursor.terminated_text(), data);
    cursor.skip(cursor.u32());
    read_strings(text_of(cursor.take(cursor.u32())), data);
    return data;
} catch (const Error& error) {
    throw DamagedTracingData(error.what());
}

} // namespace perfplug
