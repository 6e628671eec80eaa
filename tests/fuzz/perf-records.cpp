// SPDX-License-Identifier: MIT
// Whole recordings: the header, every record and its decoder, the stored chain, and the writer.
#include <sys/mman.h>

#include "common/base/file.h"
#include "common/base/handle.h"
#include "common/perf-data/reader.h"
#include "common/perf-data/repaired-chain.h"
#include "common/perf-data/writer.h"

using namespace perfplug;

namespace {

// zstd can make gigabytes of a small input, in bounded memory but not in a fuzzer's time.
constexpr size_t most_records = 100'000;

void decode(const Record& record, std::endian order) try {
    switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: decode_map(record, order); break;
    case PERF_RECORD_COMM: decode_comm(record, order); break;
    case PERF_RECORD_FORK: decode_task(record, order); break;
    case PERF_RECORD_KSYMBOL: decode_kernel_symbol(record, order); break;
    default: break;
    }
    for (const Sample& sample : record.samples) {
        RepairedChain chain;
        std::vector<uint64_t> words;
        decode_chain(sample.chain, chain);
        encode_chain(chain, words);
        ByteBuilder(order)
            .words(sample.branches)
            .words(sample.registers)
            .append(sample.raw)
            .append(sample.user_stack);
    }
} catch (const OutOfBounds&) {
    return;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    const FileDescriptor input(memfd_create("recording", MFD_CLOEXEC));
    const Handle<FILE, fclose> output(fopen("/dev/null", "wb"));
    if (write(input.get(), data, size) < 0) return 0;
    Reader reader(fmt::format("/proc/self/fd/{}", input.get()), {});
    Writer writer(output.get(), size % 2 ? Writer::Format::file : Writer::Format::pipe,
                  reader.header());
    for (size_t count = 0; count < most_records; ++count) {
        const Record* record = reader.next();
        if (!record) break;
        decode(*record, reader.header().order);
        writer.write(record->data);
    }
    writer.finish();
    reader.problems();
    return 0;
} catch (const Error&) {
    return 0;
}
