// SPDX-License-Identifier: MIT
// `perfplug repair`: writes the recording again, with mended chains that stock perf can read.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/perf-data/writer.h"
#include "common/plugin/entry.h"
#include "plugins/repair/repaired-header.h"
#include "plugins/repair/sample-rewriter.h"

namespace perfplug {
namespace {

// The header of a file is written last, at its start.
Writer::Format format_for(FILE* output) {
    struct stat status {};
    const int fd = fileno(output);
    const bool can_seek = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                          ftello(output) == 0 && !(fcntl(fd, F_GETFL) & O_APPEND);
    return can_seek ? Writer::Format::file : Writer::Format::pipe;
}

// A recording tells where the kernel lies, so where there is no mode to keep, do as perf does.
mode_t mode_of(const std::string& path) {
    struct stat status {};
    const bool is_file =
        path != "-" &&
        (stat((path + "/data").c_str(), &status) == 0 || stat(path.c_str(), &status) == 0) &&
        S_ISREG(status.st_mode);
    return is_file ? status.st_mode & ACCESSPERMS : S_IRUSR | S_IWUSR;
}

// The copying of one recording.
class Copy {
public:
    Copy(Host host, const perfplug_recording& recording, Writer::Format format)
        : host_(host),
          headers_(host, recording),
          events_(headers_.recorded()),
          rewriter_(headers_.recorded().order),
          writer_(host.output(), format, headers_.repaired()) {
        events_.update();
    }

    void add(const perfplug_record& record) {
        const Bytes data = bytes_of(record.data, record.data_size);
        if (record.type == PERF_RECORD_SAMPLE) return add_sample(data, record.sample);
        if (record.type == RECORD_DEFERRED_CHAIN) return; // joined to its samples
        if (stands_for_header(record.type)) {
            headers_.update();
            events_.update();
        }
        writer_.write(data);
    }

    void finish() {
        writer_.finish();
        for (const std::string& omission : writer_.omissions())
            host_.say(PERFPLUG_WARNING, "{}", omission);
        if (has_dropped_counts_)
            host_.say(PERFPLUG_WARNING,
                      "these samples hold running counts (:S), so what the dropped ones counted "
                      "now goes to the next that was kept; filter when you read the file instead");
    }

private:
    // `sample` is null if no counter of a group has advanced.
    void add_sample(Bytes data, const perfplug_sample* sample) {
        const Layout* layout = events_.layout_of(data);
        if (!layout) fail("the host passed on a sample of no known event");
        const uint64_t fields = headers_.repaired().events[layout->event->index].attr.sample_type;
        if (sample && !sample->stack) {
            if (fields & PERF_SAMPLE_READ) has_dropped_counts_ = true;
            return;
        }
        if (!(fields & PERF_SAMPLE_CALLCHAIN)) return writer_.write(data);
        load_chain(sample ? sample->stack : nullptr);
        writer_.write(rewriter_.rewrite(data, *layout, fields, chain_));
    }

    void load_chain(const perfplug_stack* stack) {
        const bool is_walked = stack && stack->method != PERFPLUG_NOT_WALKED;
        chain_.entries.clear();
        chain_.verdict = is_walked ? stack->verdict : uint8_t{PERFPLUG_WHOLE};
        chain_.reason = is_walked ? stack->reason : uint8_t{PERFPLUG_NO_REASON};
        if (!is_walked) return;
        for (const FrameId id : frames_of(*stack)) {
            const perfplug_frame& frame = host_.frame(id);
            chain_.entries.push_back(
                {frame.address, frame.context, frame.role, frame.origin, frame.reason});
        }
    }

    Host host_;
    Headers headers_;
    EventTable events_;
    SampleRewriter rewriter_;
    Writer writer_;
    RepairedChain chain_;
    bool has_dropped_counts_ = false;
};

class Repair {
public:
    explicit Repair(Host host) : host_(host) {}

    void command(Operands) {
        if (isatty(fileno(host_.output())))
            fail_usage("repair writes a recording, not text: give -o FILE, or pipe it to perf");
        host_.read();
        is_command_ = true;
    }

    int begin(const perfplug_recording& recording) {
        if (!is_command_) return PERFPLUG_SKIP;
        const std::string path = recording.path ? recording.path : "-";
        const Writer::Format format = format_for(host_.output());
        const int fd = fileno(host_.output());
        if (format == Writer::Format::file && fd != STDOUT_FILENO && fchmod(fd, mode_of(path)) != 0)
            host_.say(PERFPLUG_WARNING, "could not give the output the permissions of {}: {}", path,
                      std::strerror(errno));
        if (path != "-" && access((path + "/kcore_dir").c_str(), F_OK) == 0)
            host_.say(PERFPLUG_NOTE,
                      "the kernel's symbols stay in the folder: read the repaired file with "
                      "--kallsyms {}/kcore_dir/kallsyms",
                      path);
        copy_.emplace(host_, recording, format);
        return PERFPLUG_OK;
    }

    void record(const perfplug_record& record) { copy_->add(record); }

    void finish(const perfplug_profile&) {
        copy_->finish();
        copy_.reset();
    }

private:
    Host host_;
    bool is_command_ = false;
    std::optional<Copy> copy_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::entry_for<perfplug::Repair>({
    .name = "repair",
    .summary = "write a recording with mended chains, for perf and every other tool",
    .needs = PERFPLUG_RECORDS | PERFPLUG_REGISTERS,
});
