// SPDX-License-Identifier: MIT
#include "host/options/time-ranges.h"

#include <algorithm>
#include <cmath>

#include "common/base/error.h"
#include "common/base/text.h"

namespace perfplug {
namespace {

using TimeRanges = std::optional<std::vector<TimeRange>>; // nothing, for a wrong spelling

std::string_view bare_number(std::string_view text) {
    text = trim(text);
    return text.substr(text.starts_with('+'));
}

// [WHOLE][.FRACTION] of a unit with so many digits, exactly: a double would round nanoseconds off.
std::optional<uint64_t> parse_nanoseconds(std::string_view text, size_t digits) {
    text = bare_number(text);
    const std::string_view whole = text.substr(0, text.find('.'));
    const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
    const std::string number = fmt::format("{}{:0<{}}", whole, fraction, digits);
    if (fraction.size() > digits || number.find_first_not_of("0123456789") != number.npos)
        return std::nullopt;
    return parse_number<uint64_t>(number).value_or(UINT64_MAX);
}

// Takes s or ms off the end of `text`, and gives its digits of nanoseconds, or 0 for no unit.
size_t take_unit(std::string_view& text) {
    text = trim(text);
    const size_t letters = text.ends_with("ms") ? 2 : text.ends_with('s');
    if (letters == 0 || letters == text.size()) return 0;
    text.remove_suffix(letters);
    return letters == 2 ? 6 : 9;
}

// One unit serves both ends.
std::optional<TimeRange> parse_range(std::string_view from, std::string_view to,
                                     const FindExtent& find_extent) {
    const size_t start_unit = take_unit(from), stop_unit = take_unit(to);
    const bool is_relative = start_unit || stop_unit;
    const size_t other_unit = is_relative ? std::max(start_unit, stop_unit) : 9;
    const auto start = parse_nanoseconds(from, start_unit ? start_unit : other_unit);
    auto stop = parse_nanoseconds(to, stop_unit ? stop_unit : other_unit);
    if (is_relative ? to.empty() : stop == 0) stop = UINT64_MAX; // to perf, 0 is no limit
    if (!start || !stop || *stop < *start) return std::nullopt;
    const uint64_t origin = is_relative ? find_extent(false).first : 0;
    const auto at = [&](uint64_t time) { return origin + std::min(time, UINT64_MAX - origin); };
    return TimeRange{{at(*start), at(*stop)}, at(*stop)};
}

// START,STOP [START,STOP...]. Blanks may follow a comma, so it is the commas that are counted.
TimeRanges parse_seconds(std::string_view text, const FindExtent& find_extent) {
    std::vector<TimeRange> ranges;
    for (text = trim(text); !text.empty();) {
        const size_t comma = std::min(text.find(','), text.size());
        const std::string_view rest = text.substr(std::min(comma + 1, text.size()));
        const size_t next_comma = rest.find(',');
        const size_t end =
            next_comma == rest.npos ? rest.size() : rest.find_last_of(" \t\r\n", next_comma);
        if (end == rest.npos) return std::nullopt;
        const auto range = parse_range(text.substr(0, comma), rest.substr(0, end), find_extent);
        if (!range) return std::nullopt;
        ranges.push_back(*range);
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

TimeRanges parse_percentages(std::string_view text, ClosedRange extent) {
    constexpr double all = 1 + 1e-9; // a product may be a little more than 1
    const uint64_t start = extent.first, length = extent.last - start;
    const auto at = [&](double share) {
        const double offset = std::round(share * double(length));
        return start + (offset < double(length) ? uint64_t(offset) : length);
    };
    std::vector<TimeRange> ranges;
    for (const std::string_view item : split(text, ',')) {
        const auto shares = parse_shares(item);
        if (!shares || shares->first < 0 || shares->second < shares->first || shares->second > all)
            return std::nullopt;
        const uint64_t first = at(shares->first), end = at(shares->second);
        ranges.push_back(
            {{first, end - (first < end && end != at(1))}, end}); // slices don't overlap
    }
    return ranges;
}

} // namespace

std::vector<TimeRange> parse_time_ranges(std::string_view text, const FindExtent& find_extent) {
    TimeRanges ranges = text.find('%') == text.npos ? parse_seconds(text, find_extent)
                                                    : parse_percentages(text, find_extent(true));
    if (!ranges)
        fail_usage(
            "--time {}: give START,STOP in seconds, or 1s,2.5s from the start, or 10%-20%, or "
            "10%/2",
            text);
    std::ranges::sort(*ranges, {}, &TimeRange::first);
    std::vector<TimeRange> merged;
    for (const TimeRange& range : *ranges) {
        if (merged.empty() || range.first > merged.back().end) merged.push_back(range);
        merged.back().last = std::max(merged.back().last, range.last);
        merged.back().end = std::max(merged.back().end, range.end);
    }
    return merged;
}

} // namespace perfplug
