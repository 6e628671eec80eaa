// SPDX-License-Identifier: MIT
// `perfplug repair`: writes the recording again, with mended chains that stock perf can read.
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "common/repaired-file/repaired-copy.h"

namespace perfplug {
namespace {

// A recording tells where the kernel lies, so where there is no mode to keep, do as perf does.
mode_t mode_of(const std::string& path) {
    struct stat status {};
    const bool is_file =
        path != "-" &&
        (stat((path + "/data").c_str(), &status) == 0 || stat(path.c_str(), &status) == 0) &&
        S_ISREG(status.st_mode);
    return is_file ? status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO) : S_IRUSR | S_IWUSR;
}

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
        const bool is_file = format_for(host_.output()) == Writer::Format::file;
        const int fd = fileno(host_.output());
        if (is_file && fd != STDOUT_FILENO && fchmod(fd, mode_of(path)) != 0)
            host_.say(PERFPLUG_WARNING, "could not give the output the permissions of {}: {}", path,
                      std::strerror(errno));
        if (path != "-" && access((path + "/kcore_dir").c_str(), F_OK) == 0)
            host_.say(PERFPLUG_NOTE,
                      "the kernel's symbols stay in the folder: read the repaired file with "
                      "--kallsyms {}/kcore_dir/kallsyms",
                      path);
        copy_.emplace(host_, recording, host_.output(), format_for(host_.output()));
        return PERFPLUG_OK;
    }

    void record(const perfplug_record& record) { copy_->add(record); }

    void finish(const perfplug_profile& profile) {
        copy_->keep_losses(losses_of(profile));
        copy_->finish();
        copy_.reset();
    }

private:
    Host host_;
    bool is_command_ = false;
    std::optional<RepairedCopy> copy_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Repair>({
    .name = "repair",
    .summary = "write a recording with mended chains, for perf and every other tool",
    .needs = PERFPLUG_RECORDS | PERFPLUG_REGISTERS,
    .traits = PERFPLUG_COPIES_SAMPLES,
});
