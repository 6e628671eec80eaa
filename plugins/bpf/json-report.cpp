// SPDX-License-Identifier: MIT
// docs/bpf.md describes the keys.
#include "common/base/text.h"
#include "plugins/bpf/instructions.h"
#include "plugins/bpf/report.h"

namespace perfplug::bpf {
namespace {

template <class Items, class Describe>
std::string array_of(const Items& items, std::string_view indent, Describe describe) {
    std::string text;
    for (const auto& item : items)
        text += fmt::format("{}\n{}{}", text.empty() ? "" : ",", indent, describe(item));
    return "[" + text + "]";
}

std::string count_members(Count count) {
    return fmt::format(R"("total": {}, "self": {})", count.total, count.self);
}

std::string source_members(const SourceLine* source) {
    if (!source) return R"("file": null, "line": null, "source": null)";
    return fmt::format(R"("file": {}, "line": {}, "source": {})", json_string(source->file),
                       source->number, json_string(source->text));
}

std::string describe_instruction(const ListedInstruction& instruction) {
    return fmt::format(R"({{"address": "{:#x}", "bytes": "{}", "text": {}, {}, {}}})",
                       instruction.address, to_hex(instruction.bytes),
                       instruction.text.empty() ? "null" : json_string(instruction.text),
                       source_members(instruction.source), count_members(instruction.count));
}

std::string describe_line(const ListedLine& line) {
    return fmt::format(R"({{"function": {}, {}, {}}})", json_string(line.function->name),
                       source_members(line.source), count_members(line.count));
}

std::string live_members(const Program& program) {
    std::string maps;
    for (const uint32_t id : program.map_ids())
        maps += (maps.empty() ? "" : ", ") + std::to_string(id);
    const bpf_prog_info& info = program.info();
    return fmt::format(
        R"("uid": {}, "translated_size": {}, "maps": [{}], "runs": {}, "run_time_ns": {}, )",
        info.created_by_uid, info.xlated_prog_len, maps, info.run_cnt, info.run_time_ns);
}

class Writer {
public:
    Writer(const Listing& listing, bool with_instructions)
        : listing_(listing), with_instructions_(with_instructions) {}

    std::string operator()(const ListedProgram& program) const {
        const Program* details = program.details;
        const auto lines = listing_.is_live ? all_lines(program) : hot_lines(program);
        return fmt::format(
            R"({{"id": {}, "type": {}, "name": {}, "tag": {}, "size": {}, {}{}, "functions": {}, "lines": {}}})",
            program.id ? std::to_string(program.id) : "null",
            details ? json_string(details->type_name()) : "null", json_string(program.name),
            details ? json_string(details->tag()) : "null", program.size(),
            listing_.is_live ? live_members(*details) : "", count_members(program.count),
            array_of(program.functions, "    ", *this), array_of(lines, "    ", describe_line));
    }

    std::string operator()(const ListedFunction& function) const {
        std::string instructions;
        if (with_instructions_)
            instructions = R"(, "instructions": )" + array_of(instructions_of(function, listing_),
                                                              "      ", describe_instruction);
        return fmt::format(R"({{"name": {}, "address": "{:#x}", "size": {}, {}{}}})",
                           json_string(function.name), function.address, function.size,
                           count_members(function.count()), instructions);
    }

private:
    const Listing& listing_;
    bool with_instructions_;
};

} // namespace

void print_json(const Host& host, const Listing& listing, bool with_instructions) {
    host.print(R"({{"event": {}, "samples": {}, "samples_in_bpf": {}, "programs": {}}})"
               "\n",
               listing.event ? json_string(listing.event) : "null", listing.samples,
               listing.samples_in_bpf,
               array_of(listing.programs, "  ", Writer(listing, with_instructions)));
}

} // namespace perfplug::bpf
