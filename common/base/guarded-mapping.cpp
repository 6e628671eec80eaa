// SPDX-License-Identifier: MIT
#include "common/base/guarded-mapping.h"

#include <sys/mman.h>

#include <csignal>
#include <map>
#include <mutex>

namespace perfplug {
namespace {

// Catches SIGBUS for as long as any file is mapped, and passes on all that is not about one.
class LostPageGuard {
public:
    // Never destroyed, since a mapping may outlive the statics.
    static LostPageGuard& instance() {
        alignas(LostPageGuard) static char storage[sizeof(LostPageGuard)];
        static auto* guard = new (storage) LostPageGuard;
        return *guard;
    }

    void add(std::span<uint8_t> mapping, std::atomic<bool>& has_lost_pages) {
        const std::lock_guard lock(lock_);
        by_end_[mapping.data() + mapping.size()] = {mapping.data(), &has_lost_pages};
        if (std::exchange(is_installed_, true)) return;
        struct sigaction ours {};
        ours.sa_sigaction = on_signal;
        ours.sa_flags = SA_SIGINFO;
        sigaction(SIGBUS, &ours, &earlier_);
    }

    void remove(std::span<uint8_t> mapping) {
        const std::lock_guard lock(lock_);
        by_end_.erase(mapping.data() + mapping.size());
        struct sigaction current {};
        if (!by_end_.empty() || sigaction(SIGBUS, nullptr, &current) != 0 ||
            current.sa_sigaction != on_signal)
            return;
        sigaction(SIGBUS, &earlier_, nullptr);
        is_installed_ = false;
    }

private:
    struct Guarded {
        uint8_t* start;
        std::atomic<bool>* has_lost_pages;
    };

    // A handler may take this lock: whoever holds it touches no mapped file, so can't be the
    // thread that faulted.
    struct SpinLock {
        void lock() {
            while (flag.test_and_set(std::memory_order_acquire)) {
            }
        }
        void unlock() { flag.clear(std::memory_order_release); }
        std::atomic_flag flag;
    };

    static void on_signal(int number, siginfo_t* info, void* context) {
        LostPageGuard& guard = instance();
        const bool is_fault = info->si_code > 0;
        if (is_fault && guard.replace_with_zeros(static_cast<uint8_t*>(info->si_addr))) return;
        const struct sigaction& earlier = guard.earlier_;
        if (earlier.sa_handler == SIG_IGN && !is_fault) return;
        if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
            (void)std::signal(number, SIG_DFL);
            (void)std::raise(number);
        } else if (earlier.sa_flags & SA_SIGINFO) {
            earlier.sa_sigaction(number, info, context);
        } else {
            earlier.sa_handler(number);
        }
    }

    bool replace_with_zeros(uint8_t* address) {
        const std::lock_guard lock(lock_);
        const auto found = by_end_.upper_bound(address);
        if (found == by_end_.end() || address < found->second.start) return false;
        *found->second.has_lost_pages = true;
        uint8_t* page = address - (address - found->second.start) % page_size_;
        return mmap(page, found->first - page, PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
    }

    const long page_size_ = sysconf(_SC_PAGESIZE);
    SpinLock lock_;
    std::map<uint8_t*, Guarded> by_end_;
    struct sigaction earlier_ {};
    bool is_installed_ = false;
};

} // namespace

GuardedMapping::GuardedMapping(const FileDescriptor& file, uint64_t offset, size_t size,
                               std::atomic<bool>& has_lost_pages)
    : lead_(offset % sysconf(_SC_PAGESIZE)) {
    void* start = mmap(nullptr, lead_ + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                       file.get(), static_cast<off_t>(offset - lead_));
    if (start == MAP_FAILED) return;
    pages_ = {static_cast<uint8_t*>(start), lead_ + size};
    LostPageGuard::instance().add(pages_, has_lost_pages);
}

void GuardedMapping::populate() const {
    constexpr int populate_read = 22; // MADV_POPULATE_READ, of Linux 5.14
    madvise(pages_.data(), pages_.size(), populate_read);
}

GuardedMapping::~GuardedMapping() {
    if (pages_.empty()) return;
    LostPageGuard::instance().remove(pages_);
    munmap(pages_.data(), pages_.size());
}

} // namespace perfplug
