// SPDX-License-Identifier: MIT
#include "host/session/session.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "config.h"
#include "host/loader/command-line.h"

namespace perfplug {
namespace {

constexpr uint64_t records_between_progress = 1 << 12;

// A pipe that was closed unused, as build systems give their commands, doesn't count.
bool stdin_is_piped() {
    struct stat status {};
    pollfd input{STDIN_FILENO, POLLIN, 0};
    return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
           poll(&input, 1, 0) >= 0 && input.revents != POLLHUP;
}

// A folder stands for its perf.data, unless it is a recording itself.
std::string recording_at(const std::string& path) {
    const std::string inside = path + (path.ends_with('/') ? "perf.data" : "/perf.data");
    const bool is_inside = !path.empty() && path != "-" && !is_regular_file(path + "/data") &&
                           access(inside.c_str(), F_OK) == 0;
    return is_inside ? inside : path;
}

const char* describe_lack(uint32_t capabilities) {
    if (capabilities & PERFPLUG_REGISTERS) return "the registers and stack of each sample";
    return capabilities & PERFPLUG_RECORDS ? "the records of a perf.data file" : "something newer";
}

// Those that are called FILE, and file:// lists.
void check_inputs_of(const Options& options, const OverwriteGuard& guard) {
    constexpr std::string_view list_prefix = "file://";
    for (const perfplug_option* option : options.declared()) {
        if (!option->value || std::string_view(option->name) == "output") continue;
        for (size_t i = 0; const char* value = options.at(option->name, i); ++i) {
            if (std::string_view(option->value) == "FILE") guard.check_input(value);
            for (const std::string_view item : split(value, ','))
                if (item.starts_with(list_prefix))
                    guard.check_input(std::string(item.substr(list_prefix.size())));
        }
    }
}

} // namespace

Session::~Session() {
    if (!line_) return;
    for (const auto& plugin : line_->plugins()) plugin->close();
}

// Our default ones only free memory, which a program that now exits need not wait for.
void Session::close_plugins() {
    if (!line_) return;
    for (const auto& plugin : line_->plugins())
        if (plugin.get() == line_->command() || !is_default_plugin(plugin->name()) ||
            !plugin->path().starts_with(plugin_folders().back()))
            plugin->close();
}

void Session::keep_exception() noexcept {
    try {
        throw;
    } catch (const Stop&) {
        has_stopped_ = true;
    } catch (const UsageError& error) {
        messages_.fail(PERFPLUG_USAGE, error.what());
    } catch (const std::exception& error) {
        messages_.fail(PERFPLUG_FAILED, message_of(error));
    } catch (...) {
        messages_.fail(PERFPLUG_FAILED, "an exception of an unknown type was thrown");
    }
}

void Session::open(const perfplug_setup& setup, Words words) {
    services_ = make_services(*this, setup.capabilities);
    line_ = std::make_unique<CommandLine>(words, setup.deep_bind, messages_);
    const Options& options = line_->options();
    if (options.has("quiet")) messages_.set_most_detailed(PERFPLUG_WARNING);
    if (options.overrides("verbose", "quiet")) messages_.set_most_detailed(PERFPLUG_DEBUG);

    if (options.has("help") || options.has("version") || line_->lists_plugins()) {
        const std::string text = options.has("help")      ? help_text(*line_, messages_)
                                 : options.has("version") ? PACKAGE_STRING "\n"
                                                          : plugin_listing(*line_, messages_);
        std::fputs(text.c_str(), stdout);
        output_.flush();
        throw Stop();
    }
    for (const std::string& clash : line_->clashes()) messages_.say(PERFPLUG_WARNING, clash);
    frames_.emplace(workspace_.emplace(options, messages_).memory);
    open_plugins(setup.capabilities);
    start_command();
}

void Session::open_plugins(uint32_t capabilities) {
    for (const auto& plugin : line_->plugins()) {
        if (const uint32_t lacking = plugin->entry().needs & ~capabilities)
            fail(
                "the plugin {} needs {}, which this host can't give; run it with the perfplug "
                "program",
                plugin->name(), describe_lack(lacking));
        messages_.say(PERFPLUG_DEBUG, fmt::format("loaded {}", plugin->path()));
    }
    if (const std::string path = line_->options().text("output"); !path.empty() && path != "-")
        redirect_output(path);
    for (const auto& plugin : line_->plugins()) plugin->open(services_);
}

void Session::redirect_output(const std::string& path) {
    output_.redirect(path, line_->options().has("force"));
    const OverwriteGuard& guard = output_.guard();
    for (const std::string& operand : line_->operands()) guard.check_main_input(operand);
    if (line_->options().has("input")) guard.check_main_input(input_path());
    guard.check_kind();
    check_inputs_of(line_->options(), guard);
    for (const auto& plugin : line_->plugins()) check_inputs_of(plugin->options(), guard);
}

bool Session::use_default_output(const char* path) {
    if (line_->options().has("output") || !isatty(fileno(output_.stream()))) return false;
    redirect_output(path);
    return true;
}

void Session::start_command() {
    Plugin* command = line_->command();
    if (!command) return;
    if (!command->entry().command) return queue(nullptr);
    std::vector<const char*> operands;
    for (const std::string& operand : line_->operands()) operands.push_back(operand.c_str());
    const int count = int(operands.size());
    operands.push_back(nullptr);
    has_findings_ =
        command->run(&perfplug_plugin::command, count, operands.data()) == PERFPLUG_FINDINGS;
}

int Session::task() const {
    if (messages_.failure() || has_stopped_) return PERFPLUG_NO_SAMPLES;
    if (!line_->command()) return PERFPLUG_FILTER_SAMPLES;
    return std::ranges::any_of(queued_, [](const QueuedInput& input) { return !input.path; })
               ? PERFPLUG_CONSUME_SAMPLES
               : PERFPLUG_NO_SAMPLES;
}

std::string Session::input_path() const {
    if (const char* path = line_->options().last("input")) return recording_at(path);
    return stdin_is_piped() ? "-" : "perf.data";
}

void Session::queue(const char* path) {
    queued_.push_back({path ? std::optional(recording_at(path)) : std::nullopt, {}});
    output_.guard().check_main_input(queued_.back().path.value_or(input_path()));
}

void Session::queue(const perfplug_pipe& pipe) {
    QueuedInput input{pipe.name, {.descriptor = pipe.descriptor}};
    for (const char* const* word = pipe.command_line; word && *word; ++word)
        input.options.command_line.emplace_back(*word);
    queued_.push_back(std::move(input));
}

void Session::read(const std::string& path, Reader::Options options) {
    is_reading_pipe_ = path == "-";
    options.workers = &workspace().workers;
    options.interrupted = &is_interrupted_;
    Reader reader(path, std::move(options));
    is_reading_pipe_ = reader.progress() < 0;
    // A live recorder loses samples unless a thread keeps reading it, even on one CPU.
    if (is_reading_pipe_ && !workspace().options.has("jobs")) workspace().workers.allow_one();
    // The pass refers to the reader's header, so it must go first, also after a failure.
    const std::unique_ptr<Session, void (*)(Session*)> ender(
        this, [](Session* session) { session->pass_.reset(); });
    Pass& pass = pass_.emplace(workspace(), frames(), line_->plugins(), output_, reader.header(),
                               perfplug_source{});
    pass.begin();

    uint64_t unreported = 0;
    for (std::span<const Record> run; !(run = reader.next_run(Pass::longest_run)).empty();) {
        pass.take_run(run);
        if ((unreported += run.size()) < records_between_progress) continue;
        unreported = 0;
        output_.check();
        if (!output_.may_write_to_terminal())
            messages_.show_progress(reader.progress(), pass.sample_count());
    }
    for (const std::string& problem : reader.problems())
        messages_.say(PERFPLUG_WARNING,
                      fmt::format("{}: {}", path == "-" ? "standard input" : path, problem));
    pass.finish(reader.losses());
    is_reading_pipe_ = false;
}

void Session::read_queued(bool until_fed) {
    while (!queued_.empty()) {
        QueuedInput input = std::move(queued_.front());
        queued_.pop_front();
        if (!input.path && until_fed) return;
        read(input.path ? *input.path : input_path(), std::move(input.options));
    }
}

void Session::begin_feed(const perfplug_source& source) {
    if (feed_) fail("perfplug_begin() was called twice; open a session for each recording");
    if (workspace().options.has("input"))
        fail_usage("-i has no use here, where another program reads the samples; give it to that");
    if (source.path) output_.guard().check_main_input(source.path);
    read_queued(true);
    Feed& feed = feed_.emplace(source, workspace().workers);
    feed.attach(
        pass_.emplace(workspace(), frames(), line_->plugins(), output_, feed.header(), source));
}

void Session::finish() {
    if (!line_->command() && !feed_) fail_usage("which command? `perfplug --help` lists them");
    if (feed_) feed_->finish();
    pass_.reset();
    read_queued(false);
    if (Plugin* command = line_->command();
        command && command->run(&perfplug_plugin::report) == PERFPLUG_FINDINGS)
        has_findings_ = true;
    output_.flush();
    close_plugins();
    if (!messages_.failure()) output_.commit();
    throw Stop();
}

int Session::exit_status() const {
    if (given_status_) return given_status_;
    return messages_.failure() ? messages_.failure() : has_findings_;
}

Workspace& Session::workspace() {
    if (!workspace_) throw Stop();
    return *workspace_;
}

Frames& Session::frames() {
    if (!frames_) throw Stop();
    return *frames_;
}

Pass& Session::pass() {
    if (!pass_) throw Misuse("asked about a recording, which lasts only from `begin` to `finish`");
    return *pass_;
}

Feed& Session::feed() {
    if (!feed_) fail("call perfplug_begin() before feeding anything");
    return *feed_;
}

const char* Session::option(const Plugin* plugin, const char* name,
                            std::optional<size_t> index) const {
    if (!line_) return nullptr;
    const Options& options =
        plugin && plugin->options().find(name) ? plugin->options() : line_->options();
    return index ? options.at(name, *index) : options.last(name);
}

const perfplug_binary& Session::view_of(const Binary& binary) {
    const auto [entry, is_new] = binary_views_.try_emplace(binary.id());
    if (is_new) {
        const ElfFile* debug = binary.debug_file();
        entry->second = {sizeof(perfplug_binary),
                         binary.id(),
                         binary.file().path().c_str(),
                         binary.file()->handle(),
                         debug ? debug->view().handle() : nullptr,
                         binary.index()};
    }
    return entry->second;
}

} // namespace perfplug
