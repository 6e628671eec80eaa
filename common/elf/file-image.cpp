// SPDX-License-Identifier: MIT
#include "common/elf/file-image.h"

#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>

#include "common/base/error.h"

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

FileImage::FileImage(const FileDescriptor& file, const std::string& path) : path_(path) {
    // A JIT can leave more small files than a process may have mappings.
    constexpr off_t largest_copy = 16 << 10;
    constexpr off_t most_gibibytes = 16;
    if (fstat(file.get(), &status_) != 0) fail("{}: {}", path, std::strerror(errno));
    if (status_.st_size > most_gibibytes << 30 || std::cmp_greater(status_.st_size, SIZE_MAX))
        fail("{}: larger than the limit of {} GiB for a binary", path, most_gibibytes);
    const size_t size = status_.st_size;

    if (status_.st_size <= largest_copy) {
        copy_.resize(size);
        const ssize_t got = pread(file.get(), copy_.data(), size, 0);
        if (got < 0) fail("{}: {}", path, std::strerror(errno));
        bytes_ = {copy_.data(), size_t(got)};
        return;
    }
    void* start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
    if (start == MAP_FAILED && errno == ENOMEM)
        fail("{}: out of memory to map it (see `ulimit -a` and vm.max_map_count)", path);
    if (start == MAP_FAILED) fail("{}: can't be mapped: {}", path, std::strerror(errno));
    bytes_ = {static_cast<uint8_t*>(start), size};
    is_mapped_ = true;
    LostPageGuard::instance().add(bytes_, has_lost_pages_);
}

FileImage::~FileImage() {
    if (!is_mapped_) return;
    LostPageGuard::instance().remove(bytes_);
    munmap(bytes_.data(), bytes_.size());
}

bool FileImage::has_changed() const {
    struct stat now {};
    if (has_lost_pages_) return true;
    // Another file at the path does no harm: the mapping keeps ours.
    if (!is_mapped_ || stat(path_.c_str(), &now) != 0 || now.st_dev != status_.st_dev ||
        now.st_ino != status_.st_ino)
        return false;
    return now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

} // namespace perfplug
