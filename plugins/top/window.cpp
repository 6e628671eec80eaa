// SPDX-License-Identifier: MIT
#include "plugins/top/window.h"

namespace perfplug::top {
namespace {

// The recorder tells of a sleep that goes on once a second, so wall time is complete only up to
// this long ago.
constexpr uint64_t longest_untold_sleep = 1'100'000'000;
constexpr size_t most_spans = 1 << 20;

uint64_t less_or_zero(uint64_t time, uint64_t less) {
    return time - std::min(time, less);
}

} // namespace

Window::Window(Seconds length)
    : length_(std::chrono::round<std::chrono::nanoseconds>(length).count()) {}

void Window::add(SharedActivity activity, uint64_t time, uint64_t duration) {
    const std::lock_guard lock(mutex_);
    if (spans_.size() < most_spans) start_ = std::min(start_, less_or_zero(time, duration));
    latest_ = std::max(latest_, time);
    arrival_ = Clock::now();
    spans_.push_back({std::move(activity), time, duration});
    const uint64_t oldest = less_or_zero(latest_, length_ + longest_untold_sleep);
    while (spans_.front().end < oldest && spans_.size() > 1) spans_.pop_front();
    if (spans_.size() <= most_spans) return;
    start_ = spans_.front().end;
    spans_.pop_front();
}

void Window::add_loss(uint64_t count) {
    const std::lock_guard lock(mutex_);
    losses_.emplace_back(latest_, count);
}

void Window::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
}

// A program that does nothing sends no samples, and then our own clock has to move the window.
uint64_t Window::now() const {
    const std::chrono::nanoseconds silence = Clock::now() - arrival_;
    return is_closed_ ? latest_ : latest_ + less_or_zero(silence.count(), longest_untold_sleep);
}

Stretch Window::stretch_until(uint64_t end, bool is_wall) const {
    const uint64_t start = std::max(start_, less_or_zero(end, length_));
    Stretch stretch{{}, less_or_zero(end, start)};
    HashMap<const Activity*, size_t> places;
    for (const Span& span : spans_) {
        const uint64_t time = less_or_zero(std::min(span.end, end),
                                           std::max(less_or_zero(span.end, span.duration), start));
        if (!time || !(is_wall || span.activity->state == PERFPLUG_RUNNING)) continue;
        const auto [place, is_new] = places.try_emplace(span.activity.get(), places.size());
        if (is_new) stretch.times.emplace_back(span.activity, 0);
        stretch.times[place->second].second += time;
    }
    return stretch;
}

Snapshot Window::snapshot() {
    const std::lock_guard lock(mutex_);
    if (spans_.empty()) return {};
    const uint64_t end = now();
    Snapshot snapshot{
        stretch_until(end, false),
        stretch_until(is_closed_ ? end : less_or_zero(end, longest_untold_sleep), true)};
    while (!losses_.empty() && losses_.front().first + length_ < end) losses_.pop_front();
    for (const auto& [time, count] : losses_) snapshot.lost += count;
    return snapshot;
}

} // namespace perfplug::top
