// SPDX-License-Identifier: MIT
// A payload as text.
#pragma once

#include <optional>
#include <string_view>

#include "common/base/handle.h"
#include "plugins/tracepoint/payload.h"
#include "plugins/tracepoint/print-guard.h"

namespace perfplug::tracepoint {

using TepHandle = Handle<tep_handle, tep_free>;

// A handle that takes payloads in our byte order.
TepHandle make_tep_handle();

// Text lasts until the next call.
class PayloadPrinter {
public:
    PayloadPrinter();
    PayloadPrinter(const PayloadPrinter&) = delete;
    ~PayloadPrinter() { trace_seq_destroy(&text_); }

    // By the event's own format, unless its guard objects.
    std::optional<std::string_view> print(tep_event& event, const PrintGuard& guard,
                                          Payload& payload);
    // As name=value pairs.
    std::string_view list_fields(const tep_event& event, const Payload& payload);

private:
    std::string_view run_format(tep_event& event, Payload& payload);
    uint64_t evaluate(tep_print_arg& expression, tep_event& event, Payload& payload);
    std::string_view text() const;

    TepHandle probe_owner_;
    tep_event* probe_ = nullptr; // prints one number
    trace_seq text_{};
};

} // namespace perfplug::tracepoint
