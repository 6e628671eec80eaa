// SPDX-License-Identifier: MIT
// The input: a u16 size, that much of a sample's payload, and then a TRACING_DATA section.
#include "plugins/tracepoint/formats.h"

using namespace perfplug;
using namespace perfplug::tracepoint;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        Cursor input(bytes_of(data, size), std::endian::little);
        const Bytes raw = input.take(input.u16());
        const TracingData tracing = parse_tracing_data(input.rest());
        const Formats formats(tracing, false);
        const EventFormat* format = formats.find(Cursor(raw, tracing.order).u16());
        Payload payload;
        if (!format || !payload.load(format->event, raw, tracing.order, 0)) return 0;
        PayloadPrinter printer;
        printer.print(format->event, format->guard, payload);
        printer.list_fields(format->event, payload);
    } catch (const Error&) {
    }
    return 0;
}
