// SPDX-License-Identifier: MIT
// `perfplug annotate`: a function's source or instructions, with each one's share.
#include <unistd.h>

#include <cerrno>

#include "common/base/text.h"
#include "common/disassembly/disassembly.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "plugins/annotate/listing.h"
#include "plugins/annotate/machine-code.h"
#include "plugins/annotate/views.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "disassemble", nullptr, "show instructions, under their source lines"),
    PERFPLUG_OPTION(0, "source-dir", "DIR", "look for source files below this folder too"),
    PERFPLUG_OPTION(0, "context", "N", "show N lines around each with samples (default: 10)"),
    PERFPLUG_OPTION(0, "percent-type", "global|local",
                    "shares of the recording (default), or of the function"),
    native_option,
    PERFPLUG_OPTION(0, "json", nullptr, "print JSON"),
    PERFPLUG_OPTION(0, "no-pager", nullptr, "don't start a pager"),
    PERFPLUG_OPTION(0, "stdio", nullptr, "accepted as in perf"),
    PERFPLUG_END_OF_OPTIONS,
};

uint32_t context_from(const Host& host) {
    const char* given = host.option("context");
    const auto rows = parse_number<uint32_t>(trim(given ? given : "10"));
    if (!rows) fail_usage("--context takes a number of lines, not '{}'", given);
    return *rows;
}

bool wants_local_shares(const Host& host) {
    const char* given = host.option("percent-type");
    const std::string_view type = trim(given ? given : "global");
    if (type != "local" && type != "global")
        fail_usage("--percent-type takes global or local, not '{}'", type);
    return type == "local";
}

std::string hottest_function(const Host& host, std::vector<const perfplug_tally*> tallies,
                             const LanguageView& view) {
    std::erase_if(tallies, [](const perfplug_tally* tally) { return is_unsampled(*tally->stack); });
    Subjects subjects(host, {{Key::binary, Key::function}}, view);
    const std::vector<SubjectShare> shares = break_down(tallies, subjects, Measure::self);
    // A language's built-in function has no script, and a marker no binary.
    const auto has_text = [&](const SubjectShare& share) {
        return !share.subject.binary.empty() &&
               std::ranges::none_of(subjects.modules(), [&](const perfplug_module* module) {
                   return module->kind == PERFPLUG_MODULE_LANGUAGE &&
                          module->name == share.subject.binary;
               });
    };
    const auto hottest = std::ranges::find_if(shares, has_text);
    return hottest == shares.end() ? "" : hottest->subject.function;
}

class Annotate {
public:
    explicit Annotate(Host host) : host_(host) {}

    void command(Operands operands) {
        if (operands.size() > 1)
            fail_usage("give one function, in quotes if it has spaces; name a recording with -i");
        if (!operands.empty() && (wanted_ = trim(operands[0])).empty())
            fail_usage("the function's name is empty; leave it out for the hottest one");
        for (const std::string_view folder : host_.options("source-dir"))
            if (access(std::string(folder).append("/").c_str(), X_OK) != 0)
                fail("--source-dir {}: {}", folder, std::strerror(errno));
        host_.read();
    }

    void begin(const perfplug_recording& recording) {
        if (recording.path) recorded_at_ = changed_at(recording.path);
        // The file may be a copy, whose own time is later.
        if (const std::optional<ClockPair> clocks = recorded_clocks(host_, recording))
            recorded_at_ = time_t(clocks->time_of_day / 1'000'000'000);
    }

    static uint64_t classify(const perfplug_frame& frame, uint32_t) { return frame.place; }

    void finish(const perfplug_profile& profile) {
        const auto tallies = tallies_of(profile, first_event(host_, profile));
        summary_ = summarize(host_, profile, tallies);
        if (!summary_.samples()) fail("there are no samples; check the recording and the filters");

        const LanguageView view = view_with(host_, tallies, std::array{wanted_.c_str()});
        Subjects subjects(host_, {.keys = {Key::binary, Key::function}, .splits_inlined = true},
                          view);
        const std::vector<SubjectShare> functions = break_down(tallies, subjects, Measure::self);
        const Found function = find_function(
            functions, wanted_.empty() ? hottest_function(host_, tallies, view) : wanted_);
        listing_ = list_function(host_, tallies, subjects, function);
        if (listing_.code.empty() && listing_.files.empty())
            fail(
                "{} has no known lines or code; `perfplug report --callers` shows who calls it, "
                "and `perfplug health` what isn't known",
                function.title);
        if (listing_.code.empty() && host_.flag("disassemble"))
            host_.say(PERFPLUG_NOTE, "the instructions of {} were not kept, so these are its lines",
                      function.title);

        shows_code_ =
            !listing_.code.empty() && (host_.flag("disassemble") || listing_.files.empty());
        if (listing_.files.empty()) explain_lack_of_lines(listing_.code[0]);
        read_code();
        if (!listing_.files.empty() && may_show_source())
            for (auto& [path, file] : listing_.files) read_source(path, file, function.title);
    }

    void report() const {
        show(host_, ListingView{summary_, listing_, shows_code_, is_local_, context_});
    }

private:
    void explain_lack_of_lines(const ListedCode& code) const {
        if (code.instructions.empty()) return; // the listing says why
        if (code.binary)
            host_.say(
                PERFPLUG_NOTE,
                "{} has no source lines for {}; build it with -g, or install its debug package",
                code.module, code.holder);
        else
            host_.say(PERFPLUG_NOTE,
                      "there is no file for {}, so only addresses are known; --symfs points at "
                      "binaries, and --vmlinux at a kernel",
                      code.module);
    }

    void read_code() {
        // A function may be inlined in thousands of places, and the hottest show all its lines.
        constexpr size_t most_searched = 16;
        std::map<uint32_t, MachineCode> readers;
        size_t searched = 0, encodings = 0;
        for (ListedCode& code : listing_.code) {
            if (!code.binary) continue;
            MachineCode& reader =
                readers.try_emplace(code.binary->id, host_, *code.binary).first->second;
            if (!listing_.files.empty() && searched++ < most_searched)
                reader.mark_lines(code, listing_.files);
            if (shows_code_) encodings += reader.disassemble(code);
        }
        if (encodings) host_.say(PERFPLUG_NOTE, "{}", explain_encodings(encodings));
    }

    // Lines that the recording stores outlast their binary, which was often rebuilt from other
    // text.
    bool may_show_source() const {
        if (listing_.code.empty() || listing_.code[0].binary) return true;
        const perfplug_module& module = *host_.frame(listing_.code[0].some_frame).module;
        if (module.kind == PERFPLUG_MODULE_JIT || module.kind == PERFPLUG_MODULE_BPF) return true;
        const bool is_chosen = host_.option("source-dir");
        host_.say(PERFPLUG_WARNING, "the source can't be checked without the recorded {}, so {}",
                  module.name,
                  is_chosen ? "lines may have moved"
                            : "it is not shown; --symfs points at binaries, and --source-dir at "
                              "source that you know to be right");
        return is_chosen;
    }

    void read_source(const std::string& path, ListedFile& file, std::string_view function) const {
        SourceChecksums checksums;
        std::set<const perfplug_binary*> binaries;
        for (const ListedCode& code : listing_.code)
            if (code.binary && binaries.insert(code.binary).second)
                checksums.add(host_, *code.binary, path);
        const perfplug_binary* binary = listing_.code.empty() ? nullptr : listing_.code[0].binary;
        add_source_text(host_, file, path, function, checksums,
                        binary ? changed_at(binary->path) : recorded_at_);
    }

    Host host_;
    uint32_t context_ = context_from(host_);
    bool is_local_ = wants_local_shares(host_), shows_code_ = false;
    time_t recorded_at_ = 0;
    std::string wanted_;
    Summary summary_;
    Listing listing_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Annotate>({
    .name = "annotate",
    .summary = "show a function's source or instructions, with each line's share",
    .operands = "[FUNCTION]",
    .options = perfplug::options,
    .traits = PERFPLUG_SUMS_UP,
});
