// SPDX-License-Identifier: MIT
#include "common/perf-data/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

namespace perfplug {
namespace {

using namespace std::chrono_literals;

// Ctrl-C reaches the `perf record` that feeds a pipe too, which only then sends what its buffers
// hold. So a pipe is read on until it ends, falls quiet, or has had time enough.
constexpr auto quiet_after_interrupt = 1s;
constexpr auto longest_after_interrupt = 5s;
// The signal may be handled on another thread, and so not end a wait.
constexpr int stop_check_milliseconds = 200;
constexpr size_t copy_size = 64 << 10;

FileDescriptor open_input(const std::string& path) {
    if (path == "-") return FileDescriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    return FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
}

} // namespace

RecordingInput::RecordingInput(const std::string& path, const StopRequests& stop)
    : RecordingInput{path == "-" ? "standard input" : path, open_input(path), stop} {}

RecordingInput::RecordingInput(std::string name, FileDescriptor file, const StopRequests& stop)
    : name_(std::move(name)), file_(std::move(file)), stop_(&stop) {
    struct stat status {};
    if (!file_ && errno == ENOENT)
        fail(
            "{}: no such file; make it with `perfplug record` or `perf record -g`, or name another "
            "recording",
            name_);
    if (!file_ || fstat(file_.get(), &status) != 0) fail("{}: {}", name_, std::strerror(errno));
    if (isatty(file_.get())) fail("{}: is a terminal; name a recording with -i", name_);
    is_seekable_ = S_ISREG(status.st_mode);
    if (is_seekable_) end_ = file_size_ = status.st_size;
}

void RecordingInput::make_seekable(Bytes start) {
    const char* folder = std::getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    const auto refuse = [&] {
        fail(
            "{}: a recording in the file format can't be read as it comes, and copying it to {} "
            "failed: {}; name the file with -i, or set TMPDIR",
            name_, folder, std::strerror(errno));
    };
    std::string path = fmt::format("{}/perfplug-XXXXXX", folder);
    FileDescriptor copy(mkostemp(path.data(), O_CLOEXEC));
    if (!copy || unlink(path.c_str()) != 0) refuse();

    std::vector<uint8_t> buffer(copy_size);
    for (Bytes piece = start; !piece.empty();) {
        const ssize_t count = write(copy.get(), piece.data(), piece.size());
        if (count < 0) refuse();
        piece = piece.subspan(count);
        if (piece.empty()) piece = Bytes(buffer).first(read(buffer));
    }
    file_ = std::move(copy);
    is_seekable_ = true;
    end_ = file_size_ = position_;
}

void RecordingInput::select(uint64_t start, uint64_t end) {
    end_ = std::min(end, file_size_);
    position_ = std::min(start, end_);
}

std::vector<uint8_t> RecordingInput::read_at(uint64_t offset, uint64_t size) const {
    if (offset > file_size_ || size > file_size_ - offset) throw OutOfBounds();
    std::vector<uint8_t> bytes(size);
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pread(file_.get(), &bytes[done], size - done, static_cast<off_t>(offset + done));
        if (count < 0) fail("{}: {}", name_, std::strerror(errno));
        if (count == 0) throw OutOfBounds();
        done += count;
    }
    return bytes;
}

bool RecordingInput::wait_for_data() {
    std::optional<Clock::time_point> quiet_deadline;
    for (Clock::time_point now = Clock::now(); !stop_->abandoned; now = Clock::now()) {
        if (is_interrupted()) {
            was_interrupted_ = true;
            if (!deadline_) deadline_ = now + longest_after_interrupt;
            if (!quiet_deadline) quiet_deadline = now + quiet_after_interrupt;
            if (now >= std::min(*deadline_, *quiet_deadline)) return false;
        }
        pollfd wanted{file_.get(), POLLIN, 0};
        if (poll(&wanted, 1, stop_check_milliseconds) > 0) return true;
    }
    return false;
}

std::unique_ptr<Block> RecordingInput::map(size_t kept, size_t size,
                                           std::atomic<bool>& has_lost_pages) {
    if (!is_seekable_ || end_ - position_ < size || is_interrupted() || stop_->abandoned)
        return nullptr;
    auto window = std::make_unique<Block>(file_, position_ - kept, kept + size, has_lost_pages);
    if (window->bytes().empty()) return nullptr;
    window->populate();
    position_ += size;
    return window;
}

size_t RecordingInput::read(std::span<uint8_t> buffer) {
    const size_t size = std::min<uint64_t>(buffer.size(), end_ - position_);
    if (size == 0) return 0;
    for (;;) {
        if (is_seekable_) was_interrupted_ = is_interrupted();
        if (is_seekable_ ? was_interrupted_ || stop_->abandoned : !wait_for_data()) return 0;
        const ssize_t count =
            is_seekable_ ? pread(file_.get(), buffer.data(), size, static_cast<off_t>(position_))
                         : ::read(file_.get(), buffer.data(), size);
        if (count >= 0) {
            position_ += count;
            return count;
        }
        if (errno != EINTR && errno != EAGAIN) fail("{}: {}", name_, std::strerror(errno));
    }
}

} // namespace perfplug
