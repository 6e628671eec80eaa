// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/formats.h"

#include "common/base/text.h"
#include "plugins/tracepoint/rehearsal.h"

namespace perfplug::tracepoint {
namespace {

constexpr size_t max_crashes = 16;
constexpr std::string_view print_heading = "print fmt:";

// libtraceevent finds a payload's event through this field of whichever event it has first.
bool starts_with_type(const tep_event& event) {
    const Field* type = event.format.common_fields;
    return type && std::string_view(type->name) == "common_type" && type->offset == 0 &&
           type->size == sizeof(uint16_t);
}

// libtraceevent strips the quotes and a final \n, and looks for those before the start of a text
// that is too short. A \n of our own makes any text long enough.
void add_string(tep_handle& tep, const TracingData::KernelString& string) {
    constexpr std::string_view newline = "\\n";
    std::string_view text = string.text;
    if (text.ends_with(newline)) text.remove_suffix(newline.size());
    const std::string quoted = fmt::format("\"{}{}\"", text.substr(0, text.find('\0')), newline);
    tep_register_print_string(&tep, quoted.c_str(), string.address);
}

} // namespace

Formats::Formats(const TracingData& data, bool with_library_plugins) : tep_(make_tep_handle()) {
    tep_set_loglevel(TEP_LOG_NONE);
    tep_set_long_size(tep_.get(), data.long_size);
    if (with_library_plugins) plugins_.emplace(*tep_);
    add_all(data.formats);
    for (const TracingData::KernelString& string : data.strings) add_string(*tep_, string);
}

// A format that fails its rehearsal loses its `print fmt`, whereupon libtraceevent lists its fields
// just as it would have. If that fails too, it is left out.
void Formats::add_all(std::vector<TracingData::Format> sources) {
    size_t crashes = 0;
    for (std::span rest(sources); !rest.empty();) {
        const Rehearsal rehearsal = rehearse(rest.size(), [&](size_t at) { return add(rest[at]); });
        if (rehearsal.has_died && ++crashes > max_crashes)
            throw DamagedTracingData("libtraceevent crashes on too many of its formats");
        for (const TracingData::Format& source : rest.first(rehearsal.passed)) add(source);
        rest = rest.subspan(rehearsal.passed);
        if (rest.empty()) break;
        const size_t print = rest[0].text.find(print_heading);
        if (print == std::string_view::npos)
            rest = rest.subspan(1);
        else
            rest[0].text = rest[0].text.substr(0, print);
    }
}

bool Formats::add(const TracingData::Format& source) {
    tep_event* event = nullptr;
    tep_parse_format(tep_.get(), &event, source.text.data(), source.text.size(),
                     std::string(source.system).c_str());
    if (!event || !starts_with_type(*event)) return false;
    const bool has_print = source.text.find(print_heading) != std::string_view::npos;
    if (has_print && (event->flags & TEP_EVENT_FL_FAILED)) return false;
    const std::string name = printable(fmt::format("{}:{}", event->system, event->name));
    return by_id_.emplace(event->id, EventFormat{*event, name, PrintGuard(*event)}).second;
}

const EventFormat* Formats::find(uint64_t id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : &found->second;
}

} // namespace perfplug::tracepoint
