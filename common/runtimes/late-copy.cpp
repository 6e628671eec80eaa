// SPDX-License-Identifier: MIT
#include "common/runtimes/late-copy.h"

#include <array>
#include <deque>
#include <utility>

namespace perfplug {
namespace {

constexpr size_t page_size = 4096; // or a divisor of it

// Frames lie close together, so each page of them is read once, and so at one instant.
class FramePages {
public:
    explicit FramePages(const ProcessMemory& memory) : memory_(memory) {}

    // Reads a word, and in the same call the page of another address.
    uint64_t word_with_page(uint64_t address, uint64_t other) {
        uint64_t value = 0;
        Page& page = pages_.emplace_back(other);
        const ProcessMemory::Piece pieces[] = {ProcessMemory::piece_for(address, value),
                                               {page.start, page.bytes}};
        const size_t count = memory_.read_pieces(std::span(pieces).first(other ? 2 : 1));
        verify(count > 0, "a thread's state can be read");
        if (count == 1) pages_.pop_back();
        return value;
    }

    uint64_t word(uint64_t address) {
        if (address % page_size > page_size - sizeof(uint64_t)) return memory_.word(address);
        auto page = std::ranges::find(pages_, address - address % page_size, &Page::start);
        if (page == pages_.end()) {
            if (pages_.size() == most_pages) pages_.pop_front();
            Page& fresh = pages_.emplace_back(address);
            verify(memory_.read_some(fresh.start, fresh.bytes) == page_size, "a frame can be read");
            page = pages_.end() - 1;
        }
        return load<uint64_t>(&page->bytes[address % page_size], std::endian::native);
    }

private:
    static constexpr size_t most_pages = 16;
    struct Page {
        explicit Page(uint64_t address) : start(address - address % page_size) {}
        uint64_t start;
        std::array<uint8_t, page_size> bytes; // NOLINT(*-member-init): it is read into at once
    };

    const ProcessMemory& memory_;
    std::deque<Page> pages_;
};

// 0 after a null pointer.
uint64_t step_from(uint64_t pointer, const frame_path& path, size_t step) {
    pointer &= ~uint64_t{FRAME_POINTER_TAGS};
    return pointer ? pointer + path.offsets[step] : 0;
}

// Where the word at the end of the path is.
uint64_t end_of_path(const ProcessMemory& memory, uint64_t start, const frame_path& path) {
    uint64_t address = path.length ? step_from(start, path, 0) : 0;
    for (size_t step = 1; address && step < path.length; ++step)
        address = step_from(memory.word(address), path, step);
    return address;
}

uint64_t word_at_end(const ProcessMemory& memory, uint64_t start, const frame_path& path) {
    const uint64_t address = end_of_path(memory, start, path);
    return address ? memory.word(address) : 0;
}

// Takes one step further on every path that has it, with one call for all.
void take_step(const ProcessMemory& memory, const frame_list& list, size_t step,
               std::span<copied_frame> frames) {
    std::vector<ProcessMemory::Piece> pieces;
    for (copied_frame& frame : frames)
        for (size_t i = 0; i < FRAME_WORDS; ++i)
            if (step < list.words[i].length)
                if (const uint64_t address =
                        step_from(std::exchange(frame.words[i], 0), list.words[i], step))
                    pieces.push_back(ProcessMemory::piece_for(address, frame.words[i]));
    for (size_t done = 0; done < pieces.size(); ++done)
        done += memory.read_pieces(std::span(pieces).subspan(done));
}

// A caller on another page was read later. By then a generator may have ended, and left its place
// to another.
void verify_links(const ProcessMemory& memory, const frame_list& list,
                  std::span<const copied_frame> frames) {
    if (list.stride || list.caller.length != 1) return;
    std::vector<uint64_t> callers, links(frames.size());
    std::vector<ProcessMemory::Piece> pieces;
    for (size_t i = 1; i < frames.size(); ++i) {
        if (frames[i].address / page_size == frames[i - 1].address / page_size) continue;
        pieces.push_back(ProcessMemory::piece_for(step_from(frames[i - 1].address, list.caller, 0),
                                                  links[callers.size()]));
        callers.push_back(frames[i].address);
    }
    links.resize(pieces.empty() ? 0 : memory.read_pieces(pieces));
    verify(links == callers, "frames keep their callers while they are read");
}

} // namespace

LateCopy copy_late(const ProcessMemory& memory, const frame_list& list, uint64_t likely_newest) {
    uint64_t end = UINT64_MAX;
    if (list.stride)
        end = word_at_end(memory, list.anchor, list.array_start) +
              word_at_end(memory, list.anchor, list.array_words) * sizeof(uint64_t);
    FramePages pages(memory);
    const uint64_t head = end_of_path(memory, list.anchor, list.newest);
    uint64_t address = head ? pages.word_with_page(head, likely_newest) : 0;

    LateCopy copy;
    while (address && address < end) {
        if ((copy.is_cut = copy.frames.size() == MOST_COPIED_FRAMES)) break;
        copied_frame& frame = copy.frames.emplace_back(copied_frame{address, {}});
        for (size_t i = 0; i < FRAME_WORDS; ++i)
            if (list.words[i].length)
                frame.words[i] = pages.word(step_from(address, list.words[i], 0));
        address += list.stride;
        for (size_t step = 0; !list.stride && address && step < list.caller.length; ++step)
            address = pages.word(step_from(address, list.caller, step));
    }
    verify_links(memory, list, copy.frames);
    for (size_t step = 1; step < LONGEST_FRAME_PATH; ++step)
        take_step(memory, list, step, copy.frames);
    return copy;
}

} // namespace perfplug
