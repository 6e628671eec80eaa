// SPDX-License-Identifier: MIT
// V8's packed tables, and a script's text. The first byte picks the decoder.
#include "common/runtimes/v8/source-text.h"
#include "common/runtimes/v8/tables.h"

using namespace perfplug;
using namespace perfplug::js;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    Cursor input({data, size}, std::endian::little);
    switch (input.u8()) {
    case 'p': decode_positions(input.rest(), PositionFormat(size % 2)); break;
    case 's': decode_safepoints(input.rest(), 4); break;
    case 't': decode_translations(input.rest(), {"6433011", 2}); break;
    case 'b': {
        const Bytes sizes = input.take(input.u8()), bytecode = input.take(input.u8());
        decode_baseline_offsets(input.rest(), bytecode, sizes);
        break;
    }
    default: {
        const std::u16string text(data, data + size);
        const SourceText source(text);
        for (int32_t position = -1; position <= int32_t(size); ++position)
            if (!source.class_at(position).empty() && text[position] != '(') std::abort();
    }
    }
    return 0;
} catch (const Unverified&) {
    return 0;
} catch (const OutOfBounds&) {
    return 0;
}
