// SPDX-License-Identifier: MIT
// The host's table of services, as C++ plugins like to call it. plugin.h documents each service.
#pragma once

#include <perfplug/plugin.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug {

using FrameId = perfplug_frame_id;

// A service failed, and the host has the message already.
struct ServiceFailed : std::exception {};

inline std::span<const FrameId> frames_of(const perfplug_stack& stack) {
    return {stack.frames, stack.count};
}

inline std::span<const FrameId> recorded_frames_of(const perfplug_stack& stack) {
    return {stack.recorded, stack.recorded_count};
}

inline std::span<const perfplug_tally* const> tallies_of(const perfplug_profile& profile) {
    return {profile.tallies, profile.tally_count};
}

inline std::span<const perfplug_event* const> events_of(const perfplug_recording& recording) {
    return {recording.events, recording.event_count};
}

inline Bytes data_of(const perfplug_record& record) {
    return bytes_of(record.data, record.data_size);
}

inline bool is_marker(const perfplug_frame& frame) {
    return frame.origin == PERFPLUG_MISSING || frame.origin == PERFPLUG_TRUNCATED;
}

inline bool has_live_name(const perfplug_frame& frame) {
    return frame.module && frame.module->has_live_names;
}

// It stands for time that no sample covers, and so has a weight but is no call stack.
inline bool is_unsampled(const perfplug_stack& stack) {
    return stack.reason == PERFPLUG_UNSAMPLED;
}

inline bool is_trusted(const perfplug_stack& stack) {
    return stack.verdict == PERFPLUG_WHOLE || stack.verdict == PERFPLUG_MENDED;
}

class Host {
public:
    explicit Host(const perfplug_host* table) : table_(table) {}
    const perfplug_host* table() const { return table_; }

    bool can(perfplug_capability capability) const { return table_->capabilities & capability; }

    const char* option(const char* name) const { return table_->option(table_, name); }
    bool flag(const char* name) const { return option(name) != nullptr; }
    std::vector<std::string_view> options(const char* name) const {
        std::vector<std::string_view> values;
        while (const char* value = table_->option_at(table_, name, values.size()))
            values.emplace_back(value);
        return values;
    }

    FILE* output() const { return checked(table_->output(table_)); }
    bool default_output(const char* path) const { return table_->default_output(table_, path); }
    void protect_input(const std::string& path) const {
        table_->protect_input(table_, path.c_str());
    }
    // The host reports write errors.
    void write(std::string_view text) const { (void)fwrite(text.data(), 1, text.size(), output()); }
    template <class... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) const {
        write(fmt::vformat(format, fmt::make_format_args(args...)));
    }
    template <class... Args>
    void say(perfplug_level level, fmt::format_string<Args...> format, Args&&... args) const {
        table_->say(table_, level, "%s",
                    fmt::vformat(format, fmt::make_format_args(args...)).c_str());
    }

    void read(const char* path = nullptr) const { table_->read(table_, path); }
    void read_pipe(const perfplug_pipe& pipe) const { table_->read_pipe(table_, &pipe); }
    void offer_binary(const std::string& build_id, const std::string& path) const {
        table_->offer_binary(table_, build_id.c_str(), path.c_str());
    }
    void set_exit_status(int status) const { table_->set_exit_status(table_, status); }
    Bytes feature(uint32_t number) const {
        size_t size = 0;
        const void* data = table_->feature(table_, number, &size);
        return bytes_of(data, size);
    }

    const perfplug_frame& frame(FrameId id) const { return *table_->frame(table_, id); }
    const perfplug_symbol& symbol(FrameId id, perfplug_detail detail) const {
        return *table_->symbol(table_, id, detail);
    }
    FrameId frame_at(uint32_t space, uint64_t address, int context, perfplug_role role) const {
        return checked(table_->frame_at(table_, space, address, context, role));
    }
    FrameId frame_near(FrameId like, int64_t distance) const {
        return checked(table_->frame_near(table_, like, distance));
    }
    FrameId frame_in(const perfplug_module& module, uint64_t offset, int role) const {
        return checked(table_->frame_in(table_, &module, offset, role));
    }
    FrameId derive(FrameId like, perfplug_origin origin, perfplug_reason reason) const {
        return checked(table_->derive(table_, like, origin, reason));
    }
    uint32_t add_live_name(const char* module, perfplug_module_kind kind,
                           const perfplug_symbol& innermost) const {
        return checked(table_->add_live_name(table_, module, kind, &innermost));
    }
    FrameId live_frame(uint32_t name, uint64_t address, perfplug_role role) const {
        return checked(table_->live_frame(table_, name, address, role));
    }
    std::span<const FrameId> own_frames(const perfplug_sample& sample) const {
        const FrameId* frames = table_->own_frames(table_, &sample);
        return {frames, frames ? sample.stack->count : 0};
    }
    void judge(perfplug_verdict verdict, perfplug_reason reason, FrameId culprit) const {
        table_->judge(table_, verdict, reason, culprit);
    }
    std::span<const perfplug_mapping* const> mappings(uint32_t space) const {
        size_t count = 0;
        const perfplug_mapping* const* first = table_->mappings(table_, space, &count);
        return {first, count};
    }
    const perfplug_mapping* mapping_at(uint32_t space, uint64_t address) const {
        return table_->mapping_at(table_, space, address);
    }
    uint64_t files_key(uint32_t space) const { return table_->files_key(table_, space); }

    const perfplug_link_map* link_map(uint32_t space) const {
        return table_->link_map(table_, space);
    }

    unsigned thread_count() const { return table_->thread_count(table_); }
    // Calls work(item, thread) for each item below `count`, on threads that are numbered from 0.
    // Throws what any of the calls threw.
    void run_in_parallel(size_t count, const std::function<void(size_t, unsigned)>& work) const;

    const perfplug_binary* binary(const perfplug_module& module) const {
        return table_->binary(table_, &module, 0, nullptr);
    }
    // Also gives the frame's address as the file's symbols and CFI have it.
    const perfplug_binary* binary(const perfplug_frame& frame, uint64_t& address) const {
        return frame.module ? table_->binary(table_, frame.module, frame.offset, &address)
                            : nullptr;
    }
    const perfplug_binary& open_binary(const char* path) const {
        return *checked(table_->open_binary(table_, path));
    }
    Dwarf* dwarf(const perfplug_binary& binary) const { return table_->dwarf(table_, &binary); }

    std::optional<perfplug_value> field(const perfplug_sample& sample, const char* name) const {
        perfplug_value value{};
        value.size = sizeof value;
        if (table_->field(table_, &sample, name, &value) != PERFPLUG_OK) return std::nullopt;
        return value;
    }

    bool offer_weight(const char* name, const char* unit) const {
        return table_->offer_weight(table_, name, unit);
    }
    void add_weight(const perfplug_tally& tally, uint64_t weight) const {
        table_->add_weight(table_, &tally, weight);
    }

private:
    template <class T>
    static T* checked(T* result) {
        if (!result) throw ServiceFailed();
        return result;
    }
    static FrameId checked(FrameId frame) {
        if (frame == PERFPLUG_NO_FRAME) throw ServiceFailed();
        return frame;
    }

    const perfplug_host* table_;
};

} // namespace perfplug
