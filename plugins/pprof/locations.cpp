// SPDX-License-Identifier: MIT
#include "plugins/pprof/locations.h"

#include "common/base/sorted.h"
#include "common/perf-data/records.h"
#include "common/profile/labels.h"

namespace perfplug {
namespace {

constexpr uint64_t page_size = 4096;
constexpr uint64_t room_for_a_file = uint64_t{1} << 36;

bool is_file(const perfplug_module& module) {
    return module.kind == PERFPLUG_MODULE_USER;
}

bool is_program(const perfplug_module& module) {
    const std::string_view name = base_name(module.name);
    return is_file(module) && !name.starts_with('[') && name.find(".so") == std::string_view::npos;
}

// pprof wants a caller's address inside its call instruction.
uint64_t offset_of(const perfplug_frame& frame) {
    if (has_live_name(frame)) return frame.offset + 1; // one address for each name, and none is 0
    return frame.offset - (frame.role == PERFPLUG_RETURN_ADDRESS && frame.offset);
}

} // namespace

void KernelImages::take(const perfplug_record& record, std::endian order) try {
    if (record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) return;
    const Record whole = record_in(data_of(record), order);
    if ((whole.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL) return;
    const MapRecord map = decode_map(whole, order);
    by_start_[map.start] = {std::string(map.path), map.size, map.offset};
} catch (const OutOfBounds&) {
    // The host counts such a record, and says so.
}

std::optional<MappedRange> KernelImages::find(const perfplug_module& module) const {
    const bool is_kernel = module.name == std::string_view("[kernel.kallsyms]");
    if (!is_kernel && module.kind != PERFPLUG_MODULE_KERNEL_MODULE) return std::nullopt;
    MappedRange range{is_kernel ? "[kernel.kallsyms]_text" : module.name, module.start};
    if (const auto found = by_start_.find(module.start); found != by_start_.end()) {
        const Recorded& recorded = found->second;
        range.file = recorded.file.c_str();
        range.limit = module.start + recorded.size;
        // The offset is the address of the symbol in the name. Old perf gave 0 as the start.
        if (is_kernel && recorded.offset) range.start = recorded.offset;
    }
    if (is_kernel) range.offset = range.start;
    return range.start ? std::optional(range) : std::nullopt;
}

uint64_t Locations::BinaryMapping::address_of(uint64_t offset) const {
    return is_file(*module) ? id * room_for_a_file + offset : offset;
}

uint32_t Locations::id_of_place(const perfplug_frame& frame) {
    uint32_t& id = by_place_[frame.place];
    if (!id) {
        locations_.push_back(frame.id);
        id = locations_.size();
    }
    return id;
}

uint64_t Locations::function_id(const perfplug_symbol& symbol) {
    const FunctionKey function{
        strings_.index(symbol.name),
        strings_.index(symbol.linkage_name ? symbol.linkage_name : symbol.name),
        strings_.index(symbol.file)};
    const auto [entry, is_new] = function_ids_.try_emplace(function, functions_.size() + 1);
    if (is_new) functions_.push_back(function);
    return entry->second;
}

Locations::BinaryMapping& Locations::mapping_of(const perfplug_module& module) {
    uint32_t& id = by_module_[module.id];
    if (!id) {
        id = mappings_.size() + 1;
        mappings_.push_back({.id = id, .module = &module});
    }
    return mappings_[id - 1];
}

void Locations::write_location(proto::Builder<proto::ProfileField>& profile, FrameId id) {
    const perfplug_frame& frame = host_.frame(id);
    const perfplug_symbol& innermost = host_.symbol(id, PERFPLUG_LINES);
    const uint64_t offset = offset_of(frame);

    proto::Builder<proto::LocationField> location(profile, proto::ProfileField::location);
    location.add_uint64(proto::LocationField::id, id_of(id));
    if (frame.module) {
        BinaryMapping& mapping = mapping_of(*frame.module);
        mapping.lowest = std::min(mapping.lowest, offset);
        mapping.highest = std::max(mapping.highest, offset);
        mapping.locations += 1;
        mapping.has_functions |= innermost.name != nullptr;
        mapping.has_lines |= innermost.line != 0;
        location.add_uint64(proto::LocationField::mapping_id, mapping.id);
        location.add_uint64(proto::LocationField::address, mapping.address_of(offset));
    } else {
        location.add_uint64(proto::LocationField::address, offset);
    }
    // Its mapping still says that it lacks functions, so that a reader with symbols names it anew.
    perfplug_symbol delimited = host_.symbol(id, PERFPLUG_NAMES);
    const bool is_stripped = !innermost.name && !delimited.name && delimited.start;
    const std::string label = is_stripped ? identify(frame, delimited).name : "";
    delimited.name = label.c_str();
    for (auto* symbol = is_stripped ? &delimited : &innermost; symbol;
         symbol = symbol->inlined_into) {
        if (!symbol->name) continue;
        proto::Builder<proto::LineField> line(location, proto::LocationField::line);
        line.add_uint64(proto::LineField::function_id, function_id(*symbol));
        line.add_uint64(proto::LineField::line, symbol->line);
    }
}

// A user file's mapping spans only the pages that were seen: pprof picks a segment by its offset.
MappedRange Locations::range_of(const BinaryMapping& mapping) const {
    const perfplug_module& module = *mapping.module;
    const uint64_t first = mapping.lowest & ~(page_size - 1);
    const uint64_t end = (mapping.highest | (page_size - 1)) + 1;
    if (auto image = kernel_images_.find(module); image && image->start <= mapping.lowest) {
        if (image->limit <= mapping.highest) image->limit = end;
        return *image;
    }
    return {module.name, mapping.address_of(first), mapping.address_of(end),
            is_file(module) ? first : 0};
}

void Locations::write_mapping(proto::Builder<proto::ProfileField>& profile,
                              const BinaryMapping& mapping) {
    using Field = proto::MappingField;
    const MappedRange range = range_of(mapping);
    proto::Builder<Field> message(profile, proto::ProfileField::mapping);
    message.add_uint64(Field::id, mapping.id);
    message.add_uint64(Field::memory_start, range.start);
    message.add_uint64(Field::memory_limit, range.limit);
    message.add_uint64(Field::file_offset, range.offset);
    message.add_uint64(Field::filename, strings_.index(range.file));
    message.add_uint64(Field::build_id, strings_.index(mapping.module->build_id));
    message.add_bool(Field::has_functions, mapping.has_functions);
    for (const Field field :
         {Field::has_filenames, Field::has_line_numbers, Field::has_inline_frames})
        message.add_bool(field, mapping.has_lines);
}

void Locations::write(proto::Builder<proto::ProfileField>& profile) {
    for (const FrameId frame : locations_) write_location(profile, frame);

    // Readers take the first mapping for the main program.
    sort_rows(mappings_, std::greater(), [](const BinaryMapping& mapping) {
        return std::pair(is_program(*mapping.module), mapping.locations);
    });
    for (const BinaryMapping& mapping : mappings_) write_mapping(profile, mapping);

    for (uint64_t id = 0; const auto& [name, system_name, file] : functions_) {
        proto::Builder<proto::FunctionField> function(profile, proto::ProfileField::function);
        function.add_uint64(proto::FunctionField::id, ++id);
        function.add_uint64(proto::FunctionField::name, name);
        function.add_uint64(proto::FunctionField::system_name, system_name);
        function.add_uint64(proto::FunctionField::filename, file);
    }
}

} // namespace perfplug
