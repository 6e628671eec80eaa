// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/frame-reader.h"
#include "common/runtimes/runtime.h"
#include "plugins/record/jit/jit-process.h"
#include "plugins/record/live/running-memory.h"

namespace perfplug::record {

// A file with a runtime that generates or interprets code.
struct RuntimeFile {
    const Runtime& runtime;
    ElfFile elf;
    mutable std::any shared{}; // see LoadedRuntime
};

struct MappedRuntime {
    std::shared_ptr<const RuntimeFile> file;
    uint64_t bias = 0;
};

// Why some of a runtime's frames have no names, and why none has.
void tell_of_failure(const Host& host, const Runtime& runtime, int32_t pid, bool is_forbidden,
                     std::string_view check);
void tell_of_refusal(const Host& host, const RuntimeFile& file, std::string_view reason);

// A recorded process, and the readers of its runtimes.
class LiveProcess final : public FrameReader {
public:
    LiveProcess(Host host, int32_t pid) : host_(host), pid_(pid), memory_(pid) {}

    void add(const MappedRuntime& mapped);
    const std::vector<MappedRuntime>& runtimes() const { return runtimes_; }
    // Null until it maps generated code.
    std::shared_ptr<JitProcess>& jit() { return jit_; }
    bool has_frame_readers() const { return !readers_.empty(); }
    // An interpreter's reader of native frames needs only the dump.
    bool is_read_by_walks() const {
        return jit_ || std::ranges::any_of(readers_, [](const Reader& reader) {
                   return !reader.mapped.file->runtime.read_interpreter;
               });
    }
    // Asks each runtime, and then what its JITs have listed. A runtime that fails is told of once,
    // and leaves a gap.
    std::optional<FrameStep> step(const NativeFrame& frame) override;

private:
    struct Reader {
        MappedRuntime mapped;
        std::unique_ptr<FrameReader> frames{}; // made when first needed, which a fork may never be
        bool has_failed = false;
        std::optional<bool> may_write_map{};
    };

    std::optional<FrameStep> ask(Reader& reader, const NativeFrame& frame);
    bool leaves_it_to_map(Reader& reader, const NativeFrame& frame);
    void tell_of(const Runtime& runtime, const std::exception& failure) const;

    Host host_;
    int32_t pid_;
    RunningMemory memory_;
    std::vector<MappedRuntime> runtimes_;
    std::vector<Reader> readers_;
    std::shared_ptr<JitProcess> jit_;
};

} // namespace perfplug::record
