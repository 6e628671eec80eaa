// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/printer.h"

#include <utility>

#include "common/base/text.h"

namespace perfplug::tracepoint {
namespace {

constexpr std::string_view probe_format =
    "name: probe\nID: 1\nformat:\n"
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
    "\tfield:int unused;\toffset:4;\tsize:4;\tsigned:1;\n\n"
    "print fmt: \"%llu\", REC->unused\n";

} // namespace

TepHandle make_tep_handle() {
    TepHandle tep(tep_alloc());
    if (!tep) throw std::bad_alloc();
    const tep_endian ours = tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;
    tep_set_file_bigendian(tep.get(), ours);
    tep_set_local_bigendian(tep.get(), ours);
    return tep;
}

PayloadPrinter::PayloadPrinter() : probe_owner_(make_tep_handle()) {
    tep_parse_format(probe_owner_.get(), &probe_, probe_format.data(), probe_format.size(), "");
    if (!probe_ || !probe_->print_fmt.args) throw std::bad_alloc();
    trace_seq_init(&text_);
}

std::optional<std::string_view> PayloadPrinter::print(tep_event& event, const PrintGuard& guard,
                                                      Payload& payload) {
    const auto value_of = [&](tep_print_arg& operand) { return evaluate(operand, event, payload); };
    if (!guard.allows(std::cref(value_of))) return std::nullopt;
    return run_format(event, payload);
}

std::string_view PayloadPrinter::list_fields(const tep_event& event, const Payload& payload) {
    trace_seq_reset(&text_);
    for (const Field* field = event.format.fields; field; field = field->next) {
        perfplug_value value{};
        payload.describe(*field, value);
        const Bytes bytes = bytes_of(value.bytes, value.byte_count);
        const std::string shown = value.is_signed   ? std::to_string(int64_t(value.number))
                                  : value.is_number ? std::to_string(value.number)
                                  : is_text(*field) ? std::string(text_of(bytes))
                                                    : to_hex(bytes);
        trace_seq_printf(&text_, "%s%s=%s", text_.len ? " " : "", field->name, shown.c_str());
    }
    return text();
}

std::string_view PayloadPrinter::run_format(tep_event& event, Payload& payload) {
    trace_seq_reset(&text_);
    tep_print_event(event.tep, &text_, &payload.record(), "%s", TEP_PRINT_INFO);
    return text();
}

// Only libtraceevent knows exactly what it will compute, and it has no call that evaluates an
// expression. So the event borrows the probe's format, with the expression as its argument.
uint64_t PayloadPrinter::evaluate(tep_print_arg& expression, tep_event& event, Payload& payload) {
    std::swap(*probe_->print_fmt.args, expression); // not a copy: evaluation may rewrite it
    const tep_print_fmt own_format = std::exchange(event.print_fmt, probe_->print_fmt);
    const tep_event_handler_func own_handler = std::exchange(event.handler, nullptr);
    const auto value = parse_number<uint64_t>(run_format(event, payload));
    event.handler = own_handler;
    event.print_fmt = own_format;
    std::swap(*probe_->print_fmt.args, expression);
    return value.value_or(0);
}

// As perf does, ends at a NUL that %c printed.
std::string_view PayloadPrinter::text() const {
    if (text_.state != TRACE_SEQ__GOOD) throw std::bad_alloc();
    return {text_.buffer, strnlen(text_.buffer, text_.len)};
}

} // namespace perfplug::tracepoint
