// SPDX-License-Identifier: MIT
#include "plugins/record/live/live-interpreter.h"

#include "common/runtimes/late-copy.h"
#include "common/symbols/running-process.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

bool has_names(const NamedFrames& named) {
    return std::ranges::any_of(named.frames,
                               [](const InterpretedFrame& frame) { return frame.name != nullptr; });
}

} // namespace

bool LiveInterpreter::attempt(absl::FunctionRef<void()> read) {
    try {
        read();
        return true;
    } catch (const Unverified& failure) {
        untold_failure_ = failure.what();
    } catch (const OutOfBounds& failure) {
        untold_failure_ = failure.what();
    } catch (const std::exception& error) {
        refusal_ = error.what();
    }
    is_forbidden_ = memory_.is_forbidden();
    has_news_ = is_forbidden_ || !memory_.has_exited() || refusal_;
    return false;
}

void LiveInterpreter::tell_of_failures(const Host& host) {
    if (!has_news_.exchange(false)) return;
    const Lock lock(reading_.mutex);
    const RuntimeFile& file = *mapped_.file;
    if (refusal_)
        tell_of_refusal(host, file, *refusal_);
    else
        tell_of_failure(host, file.runtime, pid_, is_forbidden_, untold_failure_.value_or(""));
}

bool LiveInterpreter::has_reader() {
    if (!reader_ && !refusal_ && !is_closed_)
        attempt([&] {
            const RuntimeFile& file = *mapped_.file;
            reader_ = file.runtime.read_interpreter(
                {file.elf.view(), mapped_.bias, memory_, &file.shared});
            ready_reader_ = reader_.get();
        });
    return reader_ && !refusal_ && !is_closed_;
}

// If the loop has no symbol either, any of the file's code may be it.
void LiveInterpreter::find_loop_without_reader() {
    const ElfView& elf = mapped_.file->elf.view();
    loop_.emplace();
    for (const GElf_Phdr& segment : elf.segments())
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            loop_.emplace(segment.p_vaddr, segment.p_memsz);
    for (const ElfSymbol& symbol : elf.symbols_in(SHT_DYNSYM))
        if (symbol.size && symbol.name == mapped_.file->runtime.interpreter)
            loop_.emplace(symbol.value, symbol.size);
}

bool LiveInterpreter::is_in_loop(uint64_t address) {
    if (const InterpreterReader* reader = ready_reader_) return reader->is_in_loop(address);
    if (!loop_) find_loop_without_reader();
    return address - mapped_.bias - loop_->first < loop_->second;
}

// A search reads the state of every thread, and for one that runs no script it never succeeds.
void LiveInterpreter::search(const SampledThread& sampled, Thread& thread) {
    constexpr Clock::duration least_patience = std::chrono::milliseconds(1),
                              most_patience = std::chrono::milliseconds(250);
    if (!thread.is_in_doubt || Clock::now() < thread.next_search) return;
    thread.patience = std::clamp(2 * thread.patience, least_patience, most_patience);
    thread.next_search = Clock::now() + thread.patience;
    if (!thread.inner_tid) thread.inner_tid = inner_pid(sampled.tid);
    attempt([&] {
        const std::optional<frame_list> list =
            reader_->list_of(thread.inner_tid, sampled.registers);
        thread.is_in_doubt = !list;
        if (!list || (thread.list && list->anchor == thread.list->anchor)) return;
        thread.list = list;
        thread.patience = {};
        if (!reading_.copier) return;
        reading_.copier->follow(pid_, sampled.tid, *list);
        if (has_list_of_any_thread_) return;
        if (const std::optional<frame_list> any = reader_->list_of_any_thread()) {
            reading_.copier->follow(pid_, 0, *any);
            has_list_of_any_thread_ = true;
        }
    });
}

std::shared_ptr<const NamedFrames> LiveInterpreter::name(const SampledThread& sampled,
                                                         ExactFrames exact) {
    const Lock lock(reading_.mutex);
    memory_.note_thread(sampled.tid);
    if (!has_reader()) return nullptr;
    auto named = std::make_shared<NamedFrames>(NamedFrames{{}, true, exact.is_cut});
    const bool is_read = attempt([&] {
        named->frames = reader_->name({exact.frames, sampled.registers, true, exact.is_cut});
    });
    Thread& thread = threads_[sampled.tid];
    thread.is_in_doubt |= !has_names(*named);
    search(sampled, thread);
    return is_read ? named : nullptr;
}

// Samples that have piled up share a copy, which keeps the work within bounds.
std::shared_ptr<const NamedFrames> LiveInterpreter::copy(const SampledThread& sampled,
                                                         bool may_be_fair) {
    constexpr std::chrono::microseconds same_moment(50);
    constexpr int most_attempts = 3;
    const Lock lock(reading_.mutex);
    memory_.note_thread(sampled.tid);
    if (!has_reader()) return nullptr;
    Thread& thread = threads_[sampled.tid];
    if (auto recent = thread.copied.lock();
        recent && !sampled.times_run && Clock::now() < thread.copied_at + same_moment)
        return recent;
    search(sampled, thread);
    if (!thread.list) return nullptr;

    auto named = std::make_shared<NamedFrames>();
    const auto read = [&] {
        const LateCopy late = copy_late(memory_, *thread.list, thread.newest);
        if (!late.frames.empty()) thread.newest = late.frames.front().address;
        named->is_cut = late.is_cut;
        named->frames =
            reader_->name({late.frames, sampled.registers, false, late.is_cut, !may_be_fair});
    };
    for (int i = 0; i < most_attempts && !attempt(read); ++i) continue;
    if (!has_names(*named)) {
        thread.is_in_doubt = true;
        return nullptr;
    }
    named->is_exact = sampled.times_run && sampled.times_run == times_run(sampled.tid);
    named->is_fair = may_be_fair && scheduler_state(sampled.tid) == 'R';
    thread.copied = named;
    thread.copied_at = Clock::now();
    return named;
}

void LiveInterpreter::doubt(int32_t tid) {
    const Lock lock(reading_.mutex);
    if (const auto thread = threads_.find(tid); thread != threads_.end())
        thread->second.is_in_doubt = true;
}

void LiveInterpreter::forget_thread(int32_t tid) {
    const Lock lock(reading_.mutex);
    if (threads_.erase(tid) && reading_.copier) reading_.copier->forget(pid_, tid);
}

void LiveInterpreter::close() {
    const Lock lock(reading_.mutex);
    is_closed_ = true;
    if (!reading_.copier) return;
    for (const auto& [tid, thread] : threads_) reading_.copier->forget(pid_, tid);
    reading_.copier->forget(pid_, 0);
}

} // namespace perfplug::record
