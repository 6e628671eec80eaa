// SPDX-License-Identifier: MIT
#include "plugins/record/jvm.h"

#include <csignal>

#include "common/base/text.h"
#include "plugins/record/child-process.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

bool process_file_has(int32_t pid, std::string_view file, std::string_view text) {
    return text_of_file(fmt::format("/proc/{}/{}", pid, file)).find(text) != std::string::npos;
}

// Why it could not be done, or nothing. The jcmd beside the JVM's own program is not used, because
// that may be another user's to change.
std::string run_jcmd(int32_t pid) {
    constexpr Seconds longest_wait(15);
    if (find_program("jcmd").empty()) return "there is no jcmd in $PATH";
    if (!status_has_bit(pid, "SigCgt", SIGQUIT - 1)) return "jcmd's SIGQUIT would end it";
    const Transcript said;
    ChildProcess jcmd({"jcmd", std::to_string(pid), "Compiler.perfmap"}, current_environment(),
                      [&] {
                          setpgid(0, 0);
                          redirect_streams(said.descriptor(), said.descriptor());
                      });
    if (!wait_until([&] { return jcmd.has_ended(); }, longest_wait)) return "it did not answer";
    const std::string text = said.text();
    for (const std::string_view line : split(text, '\n'))
        if (line.find("Exception") != line.npos) return std::string(line);
    return jcmd.status() == 0 ? "" : "jcmd failed";
}

} // namespace

bool is_running_jvm(int32_t pid) {
    return process_file_has(pid, "maps", "/libjvm.so");
}

bool all_jvms_keep_frame_pointers(std::span<const int32_t> pids) {
    const auto keeps_them = [](int32_t pid) {
        return process_file_has(pid, "cmdline", preserve_frame_pointer) ||
               process_file_has(pid, "environ", preserve_frame_pointer);
    };
    return std::ranges::any_of(pids, is_running_jvm) && std::ranges::all_of(pids, [&](int32_t pid) {
               return !is_running_jvm(pid) || keeps_them(pid);
           });
}

void ask_for_perf_map(const Host& host, int32_t pid) {
    if (const std::string problem = run_jcmd(pid); problem.empty())
        host.say(PERFPLUG_NOTE, "asked the JVM {} for its perf map, with jcmd", pid);
    else
        host.say(PERFPLUG_WARNING,
                 "could not ask the JVM {0} for the names of its methods: {1}. With Java 17 or "
                 "later, run `jcmd {0} Compiler.perfmap` as its user while it lives",
                 pid, problem);
}

} // namespace perfplug::record
