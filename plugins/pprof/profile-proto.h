// SPDX-License-Identifier: MIT
// The field numbers of pprof's profile.proto.
#pragma once

#include <protozero/pbf_builder.hpp>

namespace perfplug::proto {

using Tag = protozero::pbf_tag_type;

enum class ProfileField : Tag {
    sample_type = 1,
    sample = 2,
    mapping = 3,
    location = 4,
    function = 5,
    string_table = 6,
    time_nanos = 9,
    duration_nanos = 10,
    period_type = 11,
    period = 12,
    default_sample_type = 14,
};
enum class ValueTypeField : Tag { type = 1, unit = 2 };
enum class SampleField : Tag { location_id = 1, value = 2, label = 3 };
enum class LabelField : Tag { key = 1, str = 2, num = 3 };
enum class MappingField : Tag {
    id = 1,
    memory_start = 2,
    memory_limit = 3,
    file_offset = 4,
    filename = 5,
    build_id = 6,
    has_functions = 7,
    has_filenames = 8,
    has_line_numbers = 9,
    has_inline_frames = 10,
};
enum class LocationField : Tag { id = 1, mapping_id = 2, address = 3, line = 4 };
enum class LineField : Tag { function_id = 1, line = 2 };
enum class FunctionField : Tag { id = 1, name = 2, system_name = 3, filename = 4 };

template <class Message>
using Builder = protozero::pbf_builder<Message>;

} // namespace perfplug::proto
