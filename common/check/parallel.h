// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace perfplug::check {

// Calls work(item, thread) for each item below `count`, on up to `threads` threads numbered from 0.
// Rethrows what any of the calls threw.
template <class Work>
void in_parallel(size_t count, unsigned threads, const Work& work) {
    std::atomic<size_t> next = 0;
    const auto run = [&](unsigned thread) {
        for (size_t item = next++; item < count; item = next++) work(item, thread);
    };
    std::vector<std::future<void>> others;
    for (unsigned thread = 1; thread < std::min<size_t>(threads, count); ++thread)
        others.push_back(std::async(std::launch::async, run, thread));
    run(0);
    for (std::future<void>& other : others) other.get();
}

// The same for small items, which a thread takes `batch` at a time.
template <class Work>
void in_batches(size_t count, size_t batch, unsigned threads, const Work& work) {
    in_parallel((count + batch - 1) / batch, threads, [&](size_t number, unsigned thread) {
        for (size_t item = number * batch; item < std::min(count, (number + 1) * batch); ++item)
            work(item, thread);
    });
}

} // namespace perfplug::check
