// SPDX-License-Identifier: MIT
#include "common/perf-data/header-builder.h"

#include "common/base/text.h"
#include "common/perf-data/attr.h"
#include "common/perf-data/features.h"
#include "common/perf-data/tracing-data.h"

namespace perfplug {

void HeaderBuilder::add_event(Bytes stored_attr, Bytes ids) {
    id_count_ += ids.size() / word_size;
    if (header_->events.size() == max_event_count || id_count_ > max_id_count)
        fail("{}: has more than the limit of {} events or {} event ids; record fewer",
             header_->path, max_event_count, max_id_count);
    Event& event = header_->events.emplace_back();
    event.index = header_->events.size() - 1;
    event.attr = decode_attr(stored_attr, header_->order);
    event.stored_attr.assign(stored_attr.begin(), stored_attr.end());
    event.ids = decode_words(ids, header_->order);
    // perf names an event by its first id.
    if (!event.ids.empty()) events_by_id_[event.ids.front()] = event.index;
    if (event.index == 0) header_->is_repaired = event.attr.wakeup_events == repaired_mark;
}

void HeaderBuilder::note_unusable_feature(uint32_t number) {
    problems_->add_damage(
        fmt::format("header section {} is damaged or too large, and was left out", number));
}

// The first of a number stands, for others may point into it.
void HeaderBuilder::add_feature(uint32_t number, std::vector<uint8_t> bytes) {
    if (header_->features.contains(number)) return;
    try {
        if (!has_room_for_feature(bytes.size())) throw OutOfBounds();
        interpret_feature(number, bytes);
    } catch (const OutOfBounds&) {
        return note_unusable_feature(number);
    }
    feature_bytes_ += bytes.size();
    bytes.reserve(1); // so that even an empty section has an address
    header_->features[number] = std::move(bytes);
}

void HeaderBuilder::interpret_feature(uint32_t number, Bytes bytes) {
    Cursor cursor(bytes, header_->order);
    switch (number) {
    case FEATURE_TRACING_DATA: learn_tracepoint_names(bytes); break;
    case FEATURE_BUILD_ID:
        while (!cursor.at_end()) add_build_id(cursor);
        break;
    case FEATURE_OSRELEASE: header_->kernel_release = read_string(cursor); break;
    case FEATURE_ARCH: header_->machine = machine_named(read_string(cursor)); break;
    case FEATURE_EVENT_DESC: name_by_position(bytes); break;
    case FEATURE_GROUP_DESC:
        if (settled_count_ == 0) share_branch_counters(bytes, *header_);
        break;
    case FEATURE_JIT_NAMES: header_->jit_maps = decode_jit_names(cursor); break;
    case FEATURE_LOSSES: header_->original = decode_losses(cursor); break;
    default: break;
    }
}

// An event's format begins "name: sched_switch\nID: 316\n". The id is its attr's config.
void HeaderBuilder::learn_tracepoint_names(Bytes section) try {
    for (TracingData::Format format : parse_tracing_data(section).formats) {
        const auto next_value = [&text = format.text] {
            const std::string_view line = text.substr(0, text.find('\n'));
            text.remove_prefix(std::min(line.size() + 1, text.size()));
            return trim(line.substr(line.find(':') + 1));
        };
        const std::string_view name = next_value();
        if (const auto id = parse_number<uint64_t>(next_value()))
            tracepoint_names_[*id] = fmt::format("{}:{}", format.system, name);
    }
} catch (const DamagedTracingData& error) {
    problems_->add_damage(fmt::format("its tracing data is damaged: {}", error.what()));
}

void HeaderBuilder::add_build_id(Cursor& cursor) {
    constexpr size_t entry_size = 160; // without its path, roughly
    BuildId id = read_build_id(cursor);
    if (id.is_guest) return;
    if (!header_->build_ids.contains(id.path)) {
        build_id_bytes_ += entry_size + id.path.size();
        if (build_id_bytes_ > max_build_id_bytes) throw OutOfBounds();
    }
    header_->build_ids[std::string(id.path)] = std::move(id.hex);
}

void HeaderBuilder::name_by_position(Bytes section) {
    const auto described = decode_event_descriptions(section, header_->order);
    for (size_t i = settled_count_; i < std::min(described.size(), header_->events.size()); ++i)
        if (header_->events[i].name.empty()) header_->events[i].name = described[i].name;
}

void HeaderBuilder::rename(Cursor& update) {
    if (update.u64() != update_of_name || header_->events.empty()) return;
    const uint64_t id = update.u64();
    const auto found = events_by_id_.find(id);
    if (found == events_by_id_.end() && id != 0 && header_->events.size() > 1) return;
    const uint32_t index = found == events_by_id_.end() ? 0 : found->second;
    if (index >= settled_count_)
        header_->events[index].name = update.padded_text(update.remaining());
}

void HeaderBuilder::apply(const Record& record) try {
    Cursor body = record_body(record.data, header_->order);
    switch (record.type) {
    case RECORD_ATTR: {
        const uint32_t size = decode_attr(body.rest(), header_->order).size;
        const Bytes attr = body.take(std::max<uint32_t>(size, PERF_ATTR_SIZE_VER0));
        return add_event(attr, body.rest());
    }
    case RECORD_EVENT_TYPE: {
        constexpr size_t name_size = 64;
        const uint64_t config = body.u64();
        const std::string_view name = body.padded_text(std::min(body.remaining(), name_size));
        if (tracepoint_names_.size() < max_event_count) tracepoint_names_.emplace(config, name);
        return;
    }
    case RECORD_TRACING_DATA: {
        const Bytes data = record.data.subspan(record_size(record.data.data(), header_->order));
        return add_feature(FEATURE_TRACING_DATA, {data.begin(), data.end()});
    }
    case RECORD_BUILD_ID: {
        Cursor whole(record.data, header_->order);
        return add_build_id(whole);
    }
    case RECORD_EVENT_UPDATE: return rename(body);
    case RECORD_FEATURE: {
        const uint64_t number = body.u64();
        if (number == 0 || number >= feature_bit_count) throw OutOfBounds();
        if (body.at_end() && !is_flag_feature(number)) return;
        return add_feature(number, {body.rest().begin(), body.rest().end()});
    }
    default: return;
    }
} catch (const OutOfBounds&) {
    problems_->add_damage(fmt::format("skipped a malformed record of type {}", record.type));
}

void HeaderBuilder::settle_names() {
    for (; settled_count_ < header_->events.size(); ++settled_count_) {
        Event& event = header_->events[settled_count_];
        if (!event.name.empty()) continue;
        const auto tracepoint = tracepoint_names_.find(event.attr.config);
        const bool is_listed =
            event.attr.type == PERF_TYPE_TRACEPOINT && tracepoint != tracepoint_names_.end();
        event.name = is_listed ? tracepoint->second : name_from_attr(event.attr);
    }
}

} // namespace perfplug
