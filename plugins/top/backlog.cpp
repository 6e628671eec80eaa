// SPDX-License-Identifier: MIT
#include "plugins/top/backlog.h"

#include "common/perf-data/byte-builder.h"

namespace perfplug::top {
namespace {

constexpr std::endian our_order = std::endian::native; // the recorder runs on this machine
constexpr size_t most_recent_bytes = 16 << 20;

size_t room_for(const std::vector<uint8_t>& record) {
    constexpr size_t overhead = 48;
    return record.size() + overhead;
}

// A COMM or MMAP record begins with its task, and one that was inherited has the parent's.
std::vector<uint8_t> for_task(std::vector<uint8_t> record, int32_t pid, int32_t tid) {
    store(&record[record_header_size], pid, our_order);
    store(&record[record_header_size + sizeof pid], tid, our_order);
    return record;
}

} // namespace

Backlog::Backlog(Seconds length)
    : length_(std::chrono::round<std::chrono::nanoseconds>(length).count()),
      definitions_(ByteBuilder(our_order).u64(file_magic).u64(pipe_header_size).take()) {}

void Backlog::add(Bytes record, uint64_t time) {
    const std::lock_guard lock(mutex_);
    const uint32_t type = record_type(record.data(), our_order);
    if (type == RECORD_FINISHED_ROUND) return; // a repaired stream is in order
    if (!is_kernel_record(type)) {
        definitions_.insert(definitions_.end(), record.begin(), record.end());
        return;
    }
    if (type == PERF_RECORD_SAMPLE) latest_ = std::max(latest_, time);
    recent_bytes_ +=
        room_for(recent_.emplace_back(latest_, Stored(record.begin(), record.end())).second);
    while (recent_bytes_ > most_recent_bytes || latest_ - recent_.front().first > length_) {
        recent_bytes_ -= room_for(recent_.front().second);
        retire(std::move(recent_.front().second));
        recent_.pop_front();
    }
}

void Backlog::retire_map(const Record& record, Stored& stored) {
    const MapRecord map = decode_map(record, our_order);
    if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
        kernel_maps_[map.start] = std::move(stored);
        return;
    }
    const uint64_t end = map.start + map.size;
    std::vector<Mapped>& maps = processes_[map.pid].maps;
    std::erase_if(maps,
                  [&](const Mapped& old) { return map.start <= old.start && old.end <= end; });
    maps.push_back({map.start, end, std::make_shared<Stored>(std::move(stored))});
}

// With FORK_EXEC the task was running already, and its maps come next.
void Backlog::retire_fork(const Record& record) {
    const TaskRecord fork = decode_task(record, our_order);
    Process& child = processes_[fork.pid];
    if (fork.tid == fork.pid) child = {};
    Stored& name = child.threads[fork.tid];
    const auto parent = processes_.find(fork.parent_pid);
    if (parent == processes_.end()) return;
    if (const auto thread = parent->second.threads.find(fork.parent_tid);
        thread != parent->second.threads.end())
        name = thread->second;
    if (fork.pid != fork.parent_pid && !(record.misc & PERF_RECORD_MISC_FORK_EXEC))
        child.maps = parent->second.maps;
}

void Backlog::retire(Stored stored) try {
    const Record record = record_in(stored, our_order);
    if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2) {
        retire_map(record, stored);
    } else if (record.type == PERF_RECORD_FORK) {
        retire_fork(record);
    } else if (record.type == PERF_RECORD_COMM) {
        const CommRecord comm = decode_comm(record, our_order);
        Process& process = processes_[comm.pid];
        if (comm.is_exec) process = {};
        store<uint16_t>(&stored[offsetof(perf_event_header, misc)], 0,
                        our_order); // a name, no exec
        process.threads[comm.tid] = std::move(stored);
    } else if (record.type == PERF_RECORD_EXIT) {
        const TaskRecord exit = decode_task(record, our_order);
        std::map<int32_t, Stored>& threads = processes_[exit.pid].threads;
        threads.erase(exit.tid);
        if (threads.empty()) processes_.erase(exit.pid);
    } else if (record.type == PERF_RECORD_KSYMBOL) {
        const KernelSymbolRecord symbol = decode_kernel_symbol(record, our_order);
        kernel_symbols_[symbol.address] = std::move(stored);
        if (symbol.is_removal) kernel_symbols_.erase(symbol.address);
    }
} catch (const OutOfBounds&) {
    return; // the host has counted it
}

FileDescriptor Backlog::copy() {
    const std::lock_guard lock(mutex_);
    if (!latest_) return FileDescriptor();
    FileDescriptor file = file_in_memory();
    const OwnedFile stream(fdopen(dup(file.get()), "w"));
    const auto check = [](bool is_well) {
        if (!is_well) fail("cannot copy the samples: {}", std::strerror(errno));
    };
    const auto put = [&](Bytes bytes) {
        check(fwrite(bytes.data(), bytes.size(), 1, stream.get()));
    };
    check(stream != nullptr);
    put(definitions_);
    for (const auto* kernel : {&kernel_maps_, &kernel_symbols_})
        for (const auto& [address, record] : *kernel) put(record);
    for (const auto& [pid, process] : processes_) {
        for (const auto& [tid, name] : process.threads)
            if (!name.empty()) put(for_task(name, pid, tid));
        for (const Mapped& map : process.maps) put(for_task(*map.record, pid, pid));
    }
    for (const auto& [time, record] : recent_) put(record);
    check(fflush(stream.get()) == 0 && lseek(file.get(), 0, SEEK_SET) == 0);
    return file;
}

} // namespace perfplug::top
