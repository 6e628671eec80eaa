// SPDX-License-Identifier: MIT
#include "common/profile/labels.h"

#include <linux/perf_event.h>

#include "common/base/text.h"
#include "common/perf-data/off-cpu-event.h"
#include "common/perf-data/wall-time.h"
#include "common/plugin/linked-files.h"
#include "common/runtimes/runtime.h"

namespace perfplug {

std::string function_label(const perfplug_frame& frame, const perfplug_symbol& symbol) {
    if (symbol.name) return symbol.name;
    if (!frame.module) return "[unknown]";
    const std::string_view module = base_name(frame.module->name);
    return module.starts_with('[') ? std::string(module) : fmt::format("[{}]", module);
}

FunctionIdentity identify(const perfplug_frame& frame, const perfplug_symbol& symbol) {
    if (!frame.module || frame.module->kind == PERFPLUG_MODULE_WAIT)
        return {function_label(frame, symbol), ""};
    if (frame.module->kind == PERFPLUG_MODULE_LANGUAGE)
        return {function_label(frame, symbol), symbol.file ? symbol.file : frame.module->name,
                true};
    if (symbol.name && is_generated_code(*frame.module))
        if (const std::optional<JitFunction> function = jit_function_named(symbol.name)) {
            const std::string_view language = runtime_owning(symbol.name)->language_module;
            return {function->name, std::string(function->file.empty() ? language : function->file),
                    true};
        }
    std::string name = function_label(frame, symbol);
    if (!symbol.name && symbol.start)
        name.insert(name.size() - 1, fmt::format("+{:#x}", symbol.start));
    return {name, frame.module->name};
}

std::string stable_name(std::string name) {
    for (const std::string_view suffix :
         {".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm.", ".__uniq.", ".cold."})
        if (const size_t at = name.find(suffix);
            at != name.npos && isdigit(uint8_t(name[at + suffix.size()])))
            name.erase(at);
    if (const size_t at = name.rfind("+0x");
        at != name.npos && name.starts_with('[') && name.ends_with(']'))
        name.erase(at, name.size() - 1 - at);
    if (name.ends_with(".cold")) name.erase(name.rfind('.'));
    // Main$$Lambda$14/0x0000000800c03000.run, or with a dot for the slash.
    for (const std::string_view generated : {"$$Lambda", "LambdaForm$", "$Proxy"})
        if (size_t at = name.find(generated); at != name.npos) {
            at = std::min(name.find_first_of("$/.0123456789", at + generated.size()), name.size());
            if (const size_t method = name.rfind('.'); method != name.npos && method > at)
                name.erase(at, method - at);
        }
    return name;
}

std::string without_line(std::string name) {
    const bool is_bracketed = (name.starts_with('(') && name.ends_with(')')) ||
                              (name.starts_with('{') && name.ends_with('}'));
    const size_t colon = is_bracketed ? name.find_last_not_of("0123456789", name.size() - 2) : 0;
    if (colon && name[colon] == ':') name.erase(colon, name.size() - 1 - colon);
    return name;
}

std::string_view without_modifiers(std::string_view event) {
    const size_t colon = std::min(event.rfind(':'), event.size());
    const bool has_modifiers = event.find_first_not_of(":ukhIGHpPSDWe", colon) == event.npos;
    return has_modifiers ? event.substr(0, colon) : event;
}

std::string_view weight_unit(const perfplug_profile& profile, const perfplug_event& event) {
    if (*profile.weight_unit) return profile.weight_unit;
    const bool is_clock =
        event.type == PERF_TYPE_SOFTWARE &&
        (event.config == PERF_COUNT_SW_CPU_CLOCK || event.config == PERF_COUNT_SW_TASK_CLOCK);
    const bool is_span = event.name == off_cpu_event_name || event.name == wall_event_name ||
                         event.name == wakeup_event_name;
    return is_clock || is_span ? "nanoseconds" : "count";
}

std::string seconds_text(uint64_t nanoseconds) {
    const double seconds = double(nanoseconds) / 1e9;
    if (nanoseconds == 0) return "0 s";
    if (seconds < 1e-4) return "<0.1 ms";
    return seconds < 0.1 ? fmt::format("{:.1f} ms", seconds * 1e3)
                         : fmt::format("{:.2f} s", seconds);
}

std::string percent(uint64_t part, uint64_t whole) {
    if (part == 0) return "0%";
    if (part == whole) return "100%";
    const double share = 100.0 * double(part) / double(whole);
    return share < 0.1 ? "<0.1%" : fmt::format("{:.1f}%", std::min(share, 99.9));
}

} // namespace perfplug
