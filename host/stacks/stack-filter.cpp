// SPDX-License-Identifier: MIT
#include "host/stacks/stack-filter.h"

#include <re2/re2.h>

#include "common/plugin/host.h"

namespace perfplug {

namespace {

// As a pattern, [truncated] would match nearly every name, and that is never what is meant.
bool is_bracketed_name(const char* text) {
    return RE2::FullMatch(text, R"(\[[a-z][a-z_.]{3,}\])");
}

} // namespace

// RE2 has the syntax of pprof's patterns, and no name can make it take long.
StackFilter::Patterns StackFilter::compile(const Options& options, const char* option) {
    Patterns patterns;
    for (size_t i = 0; const char* text = options.at(option, i); ++i) {
        RE2::Options syntax(RE2::Quiet);
        syntax.set_literal(is_bracketed_name(text));
        const RE2& pattern = *patterns.emplace_back(std::make_unique<RE2>(text, syntax));
        if (!pattern.ok())
            fail_usage("--{} {}: {}; it is a regular expression, in which \\Q...\\E is plain text",
                       option, text, pattern.error());
    }
    return patterns;
}

StackFilter::StackFilter(const Options& options, const Frames& frames, Symbolizer& symbolizer)
    : frames_(frames),
      symbolizer_(symbolizer),
      focus_(compile(options, "focus")),
      ignore_(compile(options, "ignore")) {}

StackFilter::~StackFilter() = default;

uint8_t StackFilter::match_text(const char* text) {
    if (!text) return 0;
    const auto [known, is_new] = by_text_.try_emplace(text);
    const auto matches = [&](const auto& pattern) { return RE2::PartialMatch(text, *pattern); };
    if (is_new)
        known->second = (std::ranges::any_of(focus_, matches) ? focused : 0) |
                        (std::ranges::any_of(ignore_, matches) ? ignored : 0);
    return known->second;
}

uint8_t StackFilter::match_frame(FrameId id) {
    if (const uint8_t known = by_frame_[id]; known != not_yet_known) return known;
    const perfplug_frame& frame = frames_[id];
    uint8_t match = frame.module ? match_text(frame.module->name) : 0;
    for (const perfplug_symbol* symbol = &symbolizer_.symbol(frame, PERFPLUG_INLINES); symbol;
         symbol = symbol->inlined_into)
        match |= match_text(symbol->name) | match_text(symbol->file);
    return by_frame_[id] = match;
}

bool StackFilter::decide(const perfplug_stack& stack) {
    uint8_t& match = by_stack_[stack.id];
    if (match == not_yet_known) {
        match = focus_.empty() ? focused : 0;
        for (const FrameId frame : frames_of(stack)) match |= match_frame(frame);
    }
    return match == focused;
}

} // namespace perfplug
