// SPDX-License-Identifier: MIT
#include "plugins/top/console.h"

#include <poll.h>

#include "common/base/text.h"

namespace perfplug::top {

Console::Console(const Settings& settings, Window& window, Backlog& backlog, Signals& signals,
                 Terminal* terminal, Transcript* transcript, int output, size_t output_width)
    : settings_(settings),
      signals_(signals),
      terminal_(terminal),
      transcript_(transcript),
      output_(output),
      output_width_(output_width),
      browser_(settings, window, backlog, transcript),
      thread_(std::async(std::launch::async, [this] { run(); })) {}

Console::~Console() {
    is_abandoned_ = true;
    signals_.wake();
    if (thread_.valid()) thread_.wait();
}

void Console::start() {
    has_started_ = true;
    signals_.wake();
}

Console::Outcome Console::finish() {
    has_recorder_ended_ = true;
    signals_.wake();
    thread_.get();
    return outcome_;
}

// After a failure too, the recorder's last words have to be read until it ends.
void Console::run() {
    std::exception_ptr failure;
    try {
        loop();
    } catch (const std::exception&) {
        failure = std::current_exception();
        unwritten_.clear();
        quit();
        loop();
    }
    if (terminal_) terminal_->leave();
    if (transcript_) transcript_->release();
    if (failure) std::rethrow_exception(failure);
    if (is_abandoned_ || !has_started_) return;
    if (!is_leaving()) {
        browser_.update();
        print_table();
    }
    while (!unwritten_.empty() && !outcome_.signal) wait(Clock::now() + std::chrono::seconds(1));
    outcome_.saved = browser_.finish_saving();
}

void Console::loop() {
    const auto delay = std::chrono::round<Clock::duration>(settings_.delay);
    for (Clock::time_point due = Clock::now() + delay; !is_abandoned_; wait(due)) {
        if (has_recorder_ended_) {
            if (is_leaving() || !browser_.is_paused()) return;
            is_stale_ |= browser_.note_the_end();
        }
        if (!has_started_) {
            due = Clock::now() + delay;
            continue;
        }
        if (Clock::now() >= due) {
            due = std::max(due + delay, Clock::now() + delay / 2);
            tick();
        }
        if (terminal_ && !is_leaving() && terminal_->enter() && std::exchange(is_stale_, false))
            terminal_->draw(browser_.draw(terminal_->width(), terminal_->height()));
    }
}

void Console::tick() {
    if (reminder_ && Clock::now() >= *reminder_ && !settings_.program.empty()) {
        fmt::print(stderr, "perfplug: waiting for {} to end; Ctrl-C twice leaves it running\n",
                   printable(settings_.program));
        reminder_.reset();
    }
    is_stale_ = true;
    if (is_leaving() || browser_.is_paused() || !unwritten_.empty()) return;
    browser_.update();
    const bool is_last = ++tables_ >= settings_.iterations;
    if (is_last) quit();
    if (is_last || !terminal_) print_table();
}

void Console::print_table() {
    if (!terminal_ && std::exchange(has_printed_, true)) unwritten_ += '\n';
    unwritten_ += browser_.plain_table(output_width_);
}

void Console::quit() {
    if (!is_leaving()) Signals::end_recorder();
    outcome_.has_quit = true;
    begin_to_leave();
}

void Console::begin_to_leave() {
    constexpr std::chrono::seconds patience(2);
    if (terminal_) terminal_->leave();
    if (transcript_) transcript_->release();
    reminder_ = Clock::now() + patience;
}

void Console::wait(Clock::time_point until) {
    const bool reads_keys = terminal_ && terminal_->is_entered();
    pollfd watched[] = {{signals_.descriptor(), POLLIN, 0},
                        {reads_keys ? terminal_->key_descriptor() : -1, POLLIN, 0},
                        {transcript_ ? transcript_->descriptor() : -1, POLLIN, 0},
                        {unwritten_.empty() ? -1 : output_, POLLOUT, 0}};
    const auto& [signals, keys, words, output] = watched;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
    poll(watched, std::size(watched), int(std::max<int64_t>(left.count(), 0)));
    if (words.revents) transcript_->read();
    if (output.revents) write_some();
    if (keys.revents & ~POLLIN)
        quit(); // the terminal has gone
    else if (keys.revents)
        heed_keys();
    heed_signals();
}

// No more than a pipe takes without blocking, so that a reader that stalls holds up no signal.
void Console::write_some() {
    const ssize_t count =
        write(output_, unwritten_.data(), std::min<size_t>(unwritten_.size(), PIPE_BUF));
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count < 0 && errno != EPIPE) fail("cannot write the tables: {}", std::strerror(errno));
    unwritten_.erase(0, count);
    if (count < 0) quit();
}

void Console::heed_keys() {
    constexpr int control_l = '\f';
    is_stale_ = true;
    while (const std::optional<int> key = terminal_->take_key()) {
        if (key == 'q') return quit();
        if (key == control_l) terminal_->reset();
        browser_.press(*key);
    }
}

void Console::heed_signals() {
    while (const std::optional<int> signal = signals_.take()) {
        is_stale_ = true;
        if (ends_us(*signal)) {
            outcome_.signal = *signal;
            begin_to_leave();
        } else if (signal == SIGTSTP) {
            if (terminal_) terminal_->leave();
            Signals::suspend();
        } else if (signal == SIGWINCH && terminal_ && terminal_->is_entered()) {
            terminal_->reset();
        }
    }
}

} // namespace perfplug::top
