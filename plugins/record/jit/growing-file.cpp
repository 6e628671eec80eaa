// SPDX-License-Identifier: MIT
#include "plugins/record/jit/growing-file.h"

#include "plugins/record/jit/sample-clock.h"

namespace perfplug::record {

void GrowingFile::measure() {
    const std::lock_guard lock(mutex_);
    const uint64_t now = monotonic_now();
    struct stat status {};
    if (fstat(file_.get(), &status) != 0) return;
    if (std::cmp_not_equal(status.st_size, size_))
        growth_.push_back({size_ = status.st_size, measured_at_});
    measured_at_ = now;
}

std::vector<GrowingFile::Growth> GrowingFile::take_growth() {
    measure();
    const std::lock_guard lock(mutex_);
    return std::exchange(growth_, {});
}

size_t GrowthWatch::measure_all() {
    const std::lock_guard lock(mutex_);
    std::erase_if(files_, [](const std::weak_ptr<GrowingFile>& watched) {
        const std::shared_ptr<GrowingFile> file = watched.lock();
        if (file) file->measure();
        return !file;
    });
    return files_.size();
}

uint64_t GrowthWatch::add(const std::shared_ptr<GrowingFile>& file) {
    file->measure();
    const std::lock_guard lock(mutex_);
    files_.push_back(file);
    if (thread_.joinable()) return ++added_;
    thread_ = std::jthread([this](const std::stop_token& stop) {
        // A measurement takes a microsecond, so this stays near a hundredth of a CPU at most.
        constexpr std::chrono::microseconds pause(5000), pause_per_file(100);
        while (!stop.stop_requested())
            std::this_thread::sleep_for(pause + int64_t(measure_all()) * pause_per_file);
    });
    return ++added_;
}

} // namespace perfplug::record
