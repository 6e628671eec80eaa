// SPDX-License-Identifier: MIT
// docs/bpf.md describes the keys.
#include "common/base/json.h"
#include "common/base/text.h"
#include "plugins/bpf/listing.h"

namespace perfplug::bpf {
namespace {

void add_count(JsonWriter& json, Count count) {
    json.add({{"total", count.total}, {"self", count.self}});
}

void add_source(JsonWriter& json, const SourceLine* source) {
    json.add({{"file", source ? source->file : json_null},
              {"line", source ? source->number : json_null},
              {"source", source ? source->text : json_null}});
}

void add_instruction(JsonWriter& json, const ProgramInstruction& instruction) {
    json.add_address("address", instruction.address);
    json.add({{"bytes", to_hex(instruction.bytes)}, {"text", text_or_null(instruction.text)}});
    add_source(json, instruction.source);
    add_count(json, instruction.count);
}

void add_live_members(JsonWriter& json, const Program& program) {
    const bpf_prog_info& info = program.info();
    json.add({{"uid", info.created_by_uid}, {"translated_size", info.xlated_prog_len}});
    json.add_array("maps", program.map_ids());
    json.add({{"runs", uint64_t{info.run_cnt}}, {"run_time_ns", uint64_t{info.run_time_ns}}});
}

void add_program(JsonWriter& json, const ListedProgram& program, const ProgramListing& listing,
                 bool with_instructions) {
    const Program* details = program.details;
    json.add({{"id", program.id ? program.id : json_null},
              {"type", details ? details->type_name() : json_null},
              {"name", program.name},
              {"tag", details ? details->tag() : json_null},
              {"size", program.size()}});
    if (listing.is_live) add_live_members(json, *details);
    add_count(json, program.count);
    json.add_objects("functions", program.functions, [&](const ListedFunction& function) {
        json.add("name", function.name);
        json.add_address("address", function.address);
        json.add("size", function.size);
        add_count(json, function.count());
        if (with_instructions)
            json.add_objects("instructions", instructions_of(function, listing),
                             [&](const auto& instruction) { add_instruction(json, instruction); });
    });
    const auto lines = listing.is_live ? all_lines(program) : hot_lines(program);
    json.add_objects("lines", lines, [&](const ProgramLine& line) {
        json.add("function", line.function->name);
        add_source(json, line.source);
        add_count(json, line.count);
    });
}

} // namespace

void print_json(const Host& host, const ProgramListing& listing, bool with_instructions) {
    JsonWriter json;
    json.add({{"event", listing.event ? listing.event : json_null},
              {"samples", listing.samples},
              {"samples_in_bpf", listing.samples_in_bpf}});
    json.add_objects("programs", listing.programs, [&](const ListedProgram& program) {
        add_program(json, program, listing, with_instructions);
    });
    host.write(json.finish());
}

} // namespace perfplug::bpf
