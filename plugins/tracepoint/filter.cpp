// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/filter.h"

#include "common/base/text.h"

namespace perfplug::tracepoint {
namespace {

constexpr std::string_view cpu_field = "CPU";
constexpr std::string_view never = "common_type < 0";
constexpr uint64_t sign_bit = uint64_t{1} << 63;

[[noreturn]] void refuse(const Comparison& comparison, std::string_view why) {
    const char* quote = comparison.is_quoted ? "\"" : "";
    fail_usage("--where: in {} {} {}{}{}, {}", comparison.field, comparison.relation, quote,
               comparison.value, quote, why);
}

bool is_pattern(const Comparison& comparison) {
    return comparison.relation.ends_with('~');
}

// As in C; a negative one in two's complement.
std::optional<uint64_t> parse_literal(std::string_view text) {
    const bool is_negative = text.starts_with('-');
    if (is_negative) text.remove_prefix(1);
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    const auto size = is_hex ? parse_number<uint64_t>(text.substr(2), 16)
                             : parse_number<uint64_t>(text, text.starts_with('0') ? 8 : 10);
    if (!size || (is_negative && *size > sign_bit)) return std::nullopt;
    return is_negative ? -*size : *size;
}

std::string compare_text(const Comparison& comparison) {
    const auto& [field, relation, value, is_quoted] = comparison;
    if (relation != "==" && relation != "!=" && !is_pattern(comparison))
        refuse(comparison, "text can be compared only by == != =~ !~");
    if (value.find('"') != std::string::npos || value.ends_with('\\'))
        refuse(comparison, "the text can't hold \" or end in \\; match those by . with =~");
    if (is_pattern(comparison)) {
        regex_t pattern;
        if (regcomp(&pattern, value.c_str(), REG_ICASE | REG_NOSUB) != 0)
            refuse(comparison, "that is no basic regular expression");
        regfree(&pattern);
    }
    return fmt::format("{} {} \"{}\"", field, relation, value);
}

std::string compare_number(const Comparison& comparison, bool is_signed) {
    const auto& [field, relation, value, is_quoted] = comparison;
    const auto number = is_quoted ? std::nullopt : parse_literal(value);
    if (!number || is_pattern(comparison))
        refuse(comparison, "the field is a number; compare it with one by == != < <= > >= &");
    if (value.starts_with('-') && !is_signed) refuse(comparison, "the field is never negative");

    std::string plain = fmt::format("{} {} {}", field, relation, *number);
    const bool is_less = relation.starts_with('<');
    if (!is_signed || !(is_less || relation.starts_with('>'))) return plain;
    // libtraceevent orders all numbers as unsigned, which puts the negative ones on top.
    const bool is_negative = *number >= sign_bit;
    return fmt::format("({}) {} ({} {} {})", plain, is_less == is_negative ? "&&" : "||", field,
                       is_less ? ">=" : "<", sign_bit);
}

std::string translate(const Comparison& comparison, tep_event& event) {
    if (comparison.field == cpu_field) return compare_number(comparison, false);
    const Field* field = tep_find_any_field(&event, comparison.field.c_str());
    if (!field) return std::string(never);
    if (is_text(*field)) return compare_text(comparison);
    if (!is_number(*field)) refuse(comparison, "the field is an array, which can't be compared");
    // libtraceevent compares an address with text by the name of the function there.
    const bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
    const bool is_address =
        !is_signed && (field->flags & (TEP_FIELD_IS_POINTER | TEP_FIELD_IS_LONG));
    return is_address && comparison.is_quoted ? compare_text(comparison)
                                              : compare_number(comparison, is_signed);
}

// With every part in parentheses, so that nothing is left to precedence.
std::string translate(const Condition& condition, tep_event& event) {
    using Kind = Condition::Kind;
    if (condition.kind == Kind::comparison) return translate(condition.comparison, event);
    if (condition.kind == Kind::negation) return "!(" + translate(condition.parts[0], event) + ")";
    if (condition.parts.size() == 1) return translate(condition.parts[0], event);
    std::string text;
    for (const Condition& part : condition.parts) {
        if (!text.empty()) text += condition.kind == Kind::all ? " && " : " || ";
        text += "(" + translate(part, event) + ")";
    }
    return text;
}

} // namespace

bool has_field(const EventFormat& format, const std::string& name) {
    return name == cpu_field || tep_find_any_field(&format.event, name.c_str());
}

FieldFilter::FieldFilter(const Condition& condition, const EventFormat& format)
    : filter_(tep_filter_alloc(format.event.tep)) {
    if (!filter_) throw std::bad_alloc();
    const std::string text =
        fmt::format("{}:{}", format.event.name, translate(condition, format.event));
    if (tep_filter_add_filter_str(filter_.get(), text.c_str()) != TEP_ERRNO__SUCCESS)
        fail_usage("--where: libtraceevent can't apply it to {}", format.name);
}

bool FieldFilter::matches(Payload& payload) const {
    return tep_filter_match(filter_.get(), &payload.record()) == TEP_ERRNO__FILTER_MATCH;
}

} // namespace perfplug::tracepoint
