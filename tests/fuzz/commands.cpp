// SPDX-License-Identifier: MIT
// A recording through the whole host and its plugins. A byte before it picks the command.
#include <perfplug/host.h>
#include <sys/mman.h>

#include <vector>

#include "common/base/error.h"
#include "common/base/file.h"

namespace {

const std::vector<const char*> commands[] = {
    {"script"},
    {"script", "--header", "-F", "+pid,+addr,+srcline,+brstack,+uregs,+data_src,+weight"},
    {"folded", "--label", "tid", "--mark", "all"},
    {"folded", "--weight", "off-cpu"},
    {"folded", "--time", "10%-90%", "--dsos", "app"},
    {"repair"},
    {"health"},
    {"health", "--json"},
    {"flamegraph"},
    {"pprof"},
    {"bpf"},
    {"bpf", "--json"},
    {"report", "--sort", "process,line,function", "--ignore", "^x"},
    {"report", "--callers", "[unknown]", "--callees", "[unknown]"},
    {"annotate", "--disassemble"},
    {"events"},
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const perfplug::FileDescriptor input(memfd_create("recording", MFD_CLOEXEC));
    if (size == 0 || write(input.get(), data + 1, size - 1) < 0) return 0;
    const std::string path = fmt::format("/proc/self/fd/{}", input.get());

    std::vector<const char*> words = commands[data[0] % std::size(commands)];
    // Nothing lies below /dev/null, so no file of this machine is read.
    words.insert(words.end(),
                 {"-i", path.c_str(), "-o", "/dev/null", "--symfs", "/dev/null", "-j1", "-q"});
    const perfplug_setup setup{sizeof setup, PERFPLUG_RECORDS | PERFPLUG_REGISTERS, false};
    perfplug_session* session = perfplug_open(&setup, int(words.size()), words.data());
    perfplug_finish(session);
    perfplug_close(session);
    return 0;
}
