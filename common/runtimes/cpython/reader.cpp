// SPDX-License-Identifier: MIT
// A thread's frames are a linked list. Before 3.11, each has a call of the C loop to itself. In
// 3.11, the outermost of a run has a flag. From 3.12 on, the loop puts a frame of its own before
// that one, on the C stack.
#include <chrono>

#include "common/runtimes/cpython/reader.h"

#include <absl/container/node_hash_map.h>

#include "common/base/hash-map.h"
#include "common/runtimes/cpython/loop-code.h"
#include "common/runtimes/cpython/objects.h"
#include "common/runtimes/cpython/thread-states.h"

namespace perfplug::python {
namespace {

// The words that are copied of a frame.
enum : uint8_t { code_word, position_word, state_word, hash_word, file_word };

struct KnownCode : CodeObject {
    HashMap<uint32_t, SharedName> names{}; // by line
    std::vector<uint64_t> copies{};        // of its instructions
    std::chrono::steady_clock::time_point checked = std::chrono::steady_clock::now();
};

// What all processes of one file share. Forked workers have their code at the same addresses.
struct Build {
    explicit Build(const ElfView& elf) : layout(layout_of(elf)), loop(elf) {}

    Layout layout;
    LoopCode loop;
    absl::node_hash_map<CodeIdentity, KnownCode> codes;
    size_t size = 0; // of those, roughly, in bytes
};

frame_path path_of(std::initializer_list<uint32_t> offsets) {
    frame_path path{};
    for (const uint32_t offset : offsets) path.offsets[path.length++] = int32_t(offset);
    return path;
}

// A frame's address tells which function it is, unless others have lately had that address too.
class FramePlaces {
public:
    bool is_shared(uint64_t frame, uint64_t code) {
        constexpr uint32_t sightings_at_first = 4, sightings_after_another = 256;
        Place& place = places_[frame / sizeof frame % places_.size()];
        if (place.code != code)
            place = {code, place.code ? sightings_after_another : sightings_at_first};
        else if (place.sightings_needed)
            --place.sightings_needed;
        return place.sightings_needed > 0;
    }

private:
    struct Place {
        uint64_t code = 0;
        uint32_t sightings_needed = 0;
    };

    std::array<Place, 1021> places_{};
};

class Reader final : public InterpreterReader {
public:
    explicit Reader(const LoadedRuntime& loaded)
        : build_(shared_by_readers<Build>(loaded, [&] { return Build(loaded.elf); })),
          memory_(loaded.memory),
          bias_(loaded.bias) {}

    std::optional<frame_list> list_of(int32_t inner_tid, const ThreadRegisters&) override {
        const auto thread = find_thread(layout_, memory_, bias_ + layout_.runtime, inner_tid);
        if (!thread) return std::nullopt;
        if (!thread->slot) return list_from(thread->state, {});
        slot_in_pthread_ = thread->slot - thread->pthread;
        return list_from(thread->slot, path_of({0}));
    }

    // Elsewhere, the thread pointer is past the `struct pthread`, whose size we don't know.
    std::optional<frame_list> list_of_any_thread() override {
        if (!slot_in_pthread_ || layout_.machine != EM_X86_64) return std::nullopt;
        return list_from(0, path_of({slot_in_pthread_}));
    }

    std::vector<InterpretedFrame> name(const FrameCopy& copy) override {
        constexpr size_t largest_cache = 24 << 20;
        if (build_->size > largest_cache) {
            build_->codes.clear();
            build_->size = 0;
        }
        std::vector<InterpretedFrame> named;
        for (const copied_frame& frame : copy.is_exact ? copy.frames : living_frames(copy)) {
            if (!is_loops_own(frame)) {
                add_frame(frame, copy, named);
            } else if (!named.empty() && !named.back().starts_run) {
                named.back().starts_run = true;
                named.back().on_native_stack = frame.address;
            }
        }
        return named;
    }

    bool is_in_loop(uint64_t address) const override {
        return build_->loop.contains(address - bias_);
    }

private:
    frame_list list_from(uint64_t anchor, frame_path to_state) const {
        frame_list list{};
        list.anchor = anchor;
        list.newest = to_state;
        if (layout_.cframe) list.newest.offsets[list.newest.length++] = int32_t(layout_.cframe);
        list.newest.offsets[list.newest.length++] = int32_t(layout_.newest_frame);
        list.caller = path_of({layout_.caller});
        list.words[code_word] = path_of({layout_.code});
        list.words[position_word] = path_of({layout_.position});
        list.words[state_word] = path_of({layout_.state & ~7U});
        list.words[hash_word] = path_of({layout_.code, layout_.name, layout_.text_hash()});
        list.words[file_word] = path_of({layout_.code, layout_.file});
        return list;
    }

    static uint8_t byte_of(const copied_frame& frame, uint32_t offset) {
        return frame.words[state_word] >> offset % 8 * 8;
    }
    bool is_loops_own(const copied_frame& frame) const {
        constexpr uint8_t owned_by_loop = 3;
        return layout_.since(12) && byte_of(frame, layout_.state) >= owned_by_loop;
    }
    // In 3.11, `is_entry` comes just before the owner.
    bool is_called_from_c(const copied_frame& frame) const {
        if (layout_.since(12)) return is_loops_own(frame);
        return !layout_.since(11) || byte_of(frame, layout_.state - 1);
    }
    // A generator that yields forgets its caller, and so would end the list.
    bool may_be_outermost(const copied_frame& frame) const {
        constexpr uint8_t owned_by_generator = 1;
        const uint8_t state = byte_of(frame, layout_.state);
        if (!layout_.since(11)) return state == (layout_.since(10) ? 0 : 1); // it runs
        return is_called_from_c(frame) && state != owned_by_generator;
    }
    // From 3.14 on, a frame that returns lets go of its code. Before, its caller shows it: the
    // height of its stack, which shares a word with its state, is -1 while it is not in a call.
    bool has_returned(const copied_frame& frame, const copied_frame& caller) const {
        if (layout_.since(14)) return !is_loops_own(frame) && !code_of(frame);
        return !is_called_from_c(frame) && !is_loops_own(caller) &&
               int32_t(caller.words[state_word]) < 0;
    }

    // The place of a frame that has returned is soon another's, whose callees these would seem.
    std::span<const copied_frame> living_frames(const FrameCopy& copy) const {
        const std::span<const copied_frame> frames = copy.frames;
        if (frames.empty()) return frames;
        verify(copy.is_cut || may_be_outermost(frames.back()), "a list of frames is whole");
        size_t first = frames.size() - 1;
        while (first > 0 && !has_returned(frames[first - 1], frames[first])) --first;
        return frames.subspan(first);
    }

    static uint64_t code_of(const copied_frame& frame) {
        return frame.words[code_word] & ~uint64_t{FRAME_POINTER_TAGS};
    }

    // Each compile() makes a <module>, often at the addresses of the one before.
    KnownCode& refreshed(KnownCode& known, const CodeIdentity& identity) try {
        constexpr std::chrono::milliseconds interval(20);
        if (!known.name.ends_with('>')) return known;
        const auto now = std::chrono::steady_clock::now();
        if (now < known.checked + interval) return known;
        known.checked = now;
        CodeObject fresh = objects_.code(identity);
        if (fresh.file != known.file || fresh.first_line != known.first_line ||
            fresh.size != known.size)
            known = KnownCode{std::move(fresh)};
        return known;
    } catch (const Unverified&) {
        return known; // it has gone since the sample
    }

    // Null if it doesn't verify.
    KnownCode* known_code(const copied_frame& frame) try {
        const CodeIdentity identity{code_of(frame), frame.words[hash_word], frame.words[file_word]};
        if (const auto known = build_->codes.find(identity); known != build_->codes.end())
            return &refreshed(known->second, identity);
        KnownCode& code =
            build_->codes.emplace(identity, KnownCode{objects_.code(identity)}).first->second;
        build_->size += sizeof code + code.name.size() + code.file.size() +
                        code.lines.size() * sizeof(uint64_t);
        return &code;
    } catch (const Unverified&) {
        return nullptr;
    } catch (const OutOfBounds&) {
        return nullptr;
    }

    // Where the instructions start that the frame runs, or 0. A new frame is just before them.
    uint64_t instructions_of(const copied_frame& frame, KnownCode& code) {
        const auto is_in = [&](uint64_t start) {
            return frame.words[position_word] + 2 - start <= code.size + 2;
        };
        if (!layout_.since(11) || is_in(code.instructions)) return code.instructions;
        if (std::ranges::none_of(code.copies, is_in)) {
            build_->size -= code.copies.size() * sizeof(uint64_t);
            code.copies = objects_.instruction_copies(code_of(frame));
            build_->size += code.copies.size() * sizeof(uint64_t);
        }
        const auto copy = std::ranges::find_if(code.copies, is_in);
        return copy == code.copies.end() ? 0 : *copy;
    }

    // 3.9 counts bytes, and 3.10 units of two. Later versions have a pointer.
    uint32_t line_of(const copied_frame& frame, const KnownCode& code, uint64_t start) const {
        const uint64_t position = frame.words[position_word];
        const int64_t byte = layout_.since(11)   ? int64_t(position - start)
                             : layout_.since(10) ? int64_t{2} * int32_t(position)
                                                 : int32_t(position);
        return byte < 0 ? code.first_line : code.lines.line_at(byte / 2);
    }

    void add_frame(const copied_frame& frame, const FrameCopy& copy,
                   std::vector<InterpretedFrame>& named) {
        KnownCode* code = known_code(frame);
        if (code && code->is_bookkeeping) return;
        InterpretedFrame& added = named.emplace_back();
        added.starts_run = is_called_from_c(frame);
        if (!code) return;
        const uint64_t start = instructions_of(frame, *code);
        verify(start || copy.is_exact, "a frame is within its code");
        const uint32_t line = start ? line_of(frame, *code, start) : 0;
        SharedName& name = code->names[line];
        if (!name) {
            name = language_name(language_module, {code->name, code->file, line});
            build_->size += 2 * sizeof(LiveName) + code->name.size() + code->file.size();
        }
        added.name = name;
        // In a register, a shared address proves nothing, so then it takes the instruction's.
        // Sightings since the sample don't tell who had the address at its time.
        const bool is_shared =
            !copy.is_exact && (copy.is_overdue || places_.is_shared(frame.address, code_of(frame)));
        added.held_by_loop = {
            {{frame.address, frame.address, !is_shared}, {start, start + code->size, true}}};
    }

    std::shared_ptr<Build> build_;
    const Layout& layout_ = build_->layout;
    const ProcessMemory& memory_;
    uint64_t bias_;
    Objects objects_{layout_, memory_};
    FramePlaces places_;
    uint32_t slot_in_pthread_ = 0;
};

} // namespace

std::unique_ptr<InterpreterReader> read_interpreter(const LoadedRuntime& loaded) {
    return std::make_unique<Reader>(loaded);
}

} // namespace perfplug::python
