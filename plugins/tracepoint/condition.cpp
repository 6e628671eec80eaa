// SPDX-License-Identifier: MIT
#include <array>

#include "common/base/text.h"
#include "plugins/tracepoint/filter.h"

namespace perfplug::tracepoint {
namespace {

constexpr size_t max_depth = 64, max_comparisons = 4096;
// Longer ones first.
constexpr auto relations =
    std::to_array<std::string_view>({"==", "!=", "<=", ">=", "=~", "!~", "<", ">", "&"});
constexpr std::string_view word_ends = " \t\r\n()&|!=<>~\"'";

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text), rest_(trim(text)) {}

    Condition parse() {
        Condition condition = any_of(0);
        if (!rest_.empty()) expected("&&, || or the end");
        return condition;
    }

private:
    [[noreturn]] void expected(std::string_view what) const {
        fail_usage("--where '{}': expected {} {}", text_, what,
                   rest_.empty() ? "at the end" : fmt::format("before '{}'", rest_));
    }

    std::string take(size_t size) {
        std::string taken(rest_.substr(0, size));
        rest_ = trim(rest_.substr(taken.size()));
        return taken;
    }

    bool accept(std::string_view token) {
        return rest_.starts_with(token) && !take(token.size()).empty();
    }

    std::string word(std::string_view what) {
        std::string taken = take(rest_.find_first_of(word_ends));
        if (taken.empty()) expected(what);
        return taken;
    }

    std::string quoted() {
        const size_t end = rest_.find(rest_.front(), 1);
        if (end == std::string_view::npos) fail_usage("--where '{}': a quote isn't closed", text_);
        return take(end + 1).substr(1, end - 1);
    }

    std::string relation() {
        if (!rest_.starts_with("&&"))
            for (const std::string_view known : relations)
                if (accept(known)) return std::string(known);
        expected("one of == != < <= > >= & =~ !~");
    }

    Comparison comparison() {
        if (++comparisons_ > max_comparisons)
            fail_usage("--where takes at most {} comparisons", max_comparisons);
        Comparison result;
        result.field = word("the name of a field");
        result.relation = relation();
        result.is_quoted = rest_.starts_with('"') || rest_.starts_with('\'');
        result.value = result.is_quoted ? quoted() : word("a number or a quoted text");
        return result;
    }

    Condition term(size_t depth) {
        if (depth > max_depth) fail_usage("--where nests at most {} deep", max_depth);
        if (accept("!")) return {Condition::Kind::negation, {}, {term(depth + 1)}};
        if (!accept("(")) return {Condition::Kind::comparison, comparison(), {}};
        Condition inner = any_of(depth + 1);
        if (!accept(")")) expected("&&, || or )");
        return inner;
    }

    Condition all_of(size_t depth) {
        Condition all{Condition::Kind::all, {}, {}};
        do all.parts.push_back(term(depth));
        while (accept("&&"));
        return all;
    }

    Condition any_of(size_t depth) {
        Condition any{Condition::Kind::any, {}, {}};
        do any.parts.push_back(all_of(depth));
        while (accept("||"));
        return any;
    }

    std::string_view text_, rest_;
    size_t comparisons_ = 0;
};

} // namespace

Condition parse_condition(std::string_view text) {
    return Parser(text).parse();
}

std::vector<const Comparison*> comparisons_in(const Condition& condition) {
    if (condition.kind == Condition::Kind::comparison) return {&condition.comparison};
    std::vector<const Comparison*> all;
    for (const Condition& part : condition.parts)
        std::ranges::copy(comparisons_in(part), std::back_inserter(all));
    return all;
}

} // namespace perfplug::tracepoint
