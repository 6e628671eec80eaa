// SPDX-License-Identifier: MIT
#include "host/options/time-ranges.h"

#include <cmath>

#include "common/base/text.h"
#include "common/perf-data/format.h"

namespace perfplug {
namespace {

using TimeRanges = std::optional<std::vector<ClosedRange>>; // nothing, for a wrong spelling

std::string_view bare_number(std::string_view text) {
    text = trim(text);
    return text.substr(text.starts_with('+'));
}

// [SECONDS][.FRACTION], exactly: a double would round nanoseconds off.
std::optional<uint64_t> parse_nanoseconds(std::string_view text) {
    constexpr size_t digits = 9;
    text = bare_number(text);
    const std::string_view whole = text.substr(0, text.find('.'));
    const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
    const std::string number = fmt::format("{}{:0<{}}", whole, fraction, digits);
    if (fraction.size() > digits || number.find_first_not_of("0123456789") != number.npos)
        return std::nullopt;
    return parse_number<uint64_t>(number).value_or(UINT64_MAX);
}

// START,STOP [START,STOP...]. Blanks may follow a comma, so it is the commas that are counted.
TimeRanges parse_seconds(std::string_view text) {
    std::vector<ClosedRange> ranges;
    for (text = trim(text); !text.empty();) {
        const size_t comma = std::min(text.find(','), text.size());
        const std::string_view rest = text.substr(std::min(comma + 1, text.size()));
        const size_t next_comma = rest.find(',');
        const size_t end =
            next_comma == rest.npos ? rest.size() : rest.find_last_of(" \t\r\n", next_comma);
        if (end == rest.npos) return std::nullopt;
        const auto start = parse_nanoseconds(text.substr(0, comma));
        const auto stop = parse_nanoseconds(rest.substr(0, end));
        if (!start || !stop || (*stop && *stop < *start)) return std::nullopt;
        ranges.push_back({*start, *stop ? *stop : UINT64_MAX}); // to perf, 0 is no limit
        text = rest.substr(end);
    }
    return ranges;
}

// Takes NUMBER% off the front of `text`.
std::optional<double> take_share(std::string_view& text) {
    const size_t sign = text.find('%');
    if (sign == text.npos) return std::nullopt;
    const std::string_view number = bare_number(text.substr(0, sign));
    text = trim(text.substr(sign + 1));
    const auto percent = number.empty() ? 0 : parse_decimal(number);
    return percent ? std::optional(*percent / 100) : std::nullopt;
}

// A%-B%, or A%/N for the Nth slice of that size, or A% for the first; as shares of the whole.
std::optional<std::pair<double, double>> parse_shares(std::string_view text) {
    const auto share = take_share(text);
    if (!share) return std::nullopt;
    if (text.starts_with('-')) {
        text.remove_prefix(1);
        const auto end = take_share(text);
        return end && text.empty() ? std::optional(std::pair(*share, *end)) : std::nullopt;
    }
    if (text.empty()) text = "/1";
    const unsigned slice = parse_number<unsigned>(bare_number(text.substr(1))).value_or(0);
    if (slice == 0 || text[0] != '/') return std::nullopt;
    return std::pair(*share * (slice - 1), *share * slice);
}

TimeRanges parse_percentages(std::string_view text, const Header& header) {
    constexpr double all = 1 + 1e-9; // a product may be a little more than 1
    const auto section = header.features.find(FEATURE_SAMPLE_TIME); // u64 first, u64 last
    // perf leaves it zero where it didn't read the samples, as with --buildid-mmap.
    if (section == header.features.end() || section->second.size() < 2 * sizeof(uint64_t) ||
        header.is_pipe || std::ranges::all_of(section->second, std::logical_not()))
        fail("{} doesn't say when its samples begin and end; give --time in seconds", header.path);
    Cursor times(section->second, header.order);
    const uint64_t start = times.u64(), length = times.u64() - start;
    const auto at = [&](double share) {
        const double offset = std::round(share * double(length));
        return start + (offset < double(length) ? uint64_t(offset) : length);
    };
    std::vector<ClosedRange> ranges;
    for (const std::string_view item : split(text, ',')) {
        const auto shares = parse_shares(item);
        if (!shares || shares->first < 0 || shares->second < shares->first || shares->second > all)
            return std::nullopt;
        const uint64_t first = at(shares->first), end = at(shares->second);
        ranges.push_back({first, end - (first < end && end != at(1))}); // slices don't overlap
    }
    return ranges;
}

} // namespace

std::vector<ClosedRange> parse_time_ranges(std::string_view text, const Header& header) {
    const TimeRanges ranges =
        text.find('%') == text.npos ? parse_seconds(text) : parse_percentages(text, header);
    if (!ranges) fail_usage("--time {}: give START,STOP in seconds, or 10%-20%, or 10%/2", text);
    return *ranges;
}

} // namespace perfplug
