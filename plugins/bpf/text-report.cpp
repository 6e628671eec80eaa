// SPDX-License-Identifier: MIT
#include <utility>

#include "common/base/text.h"
#include "common/profile/labels.h"
#include "plugins/bpf/listing.h"

namespace perfplug::bpf {
namespace {

constexpr size_t max_hot_lines = 20;

// Columns as wide as their widest cell; `alignments` has a < or a > for each.
class PlainTable {
public:
    explicit PlainTable(std::string_view alignments) : alignments_(alignments) {}

    void add(std::vector<std::string> cells) {
        for (std::string& cell : cells) cell = printable(cell);
        rows_.push_back(std::move(cells));
    }

    void print(const Host& host) const {
        // One long name shouldn't push all rows off the screen.
        constexpr size_t max_width = 60;
        std::vector<size_t> widths(alignments_.size());
        for (const auto& row : rows_)
            for (size_t column = 0; column < row.size(); ++column)
                widths[column] = std::max(widths[column], std::min(row[column].size(), max_width));
        for (const auto& row : rows_) {
            std::string line;
            for (size_t column = 0; column < row.size(); ++column)
                line += alignments_[column] == '<'
                            ? fmt::format("  {:<{}}", row[column], widths[column])
                            : fmt::format("  {:>{}}", row[column], widths[column]);
            host.print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
        }
    }

private:
    std::string_view alignments_;
    std::vector<std::vector<std::string>> rows_;
};

std::string blank_if_zero(uint64_t number) {
    return number ? std::to_string(number) : "";
}

std::string location_of(const SourceLine* source) {
    return source ? fmt::format("{}:{}", base_name(source->file), source->number) : "";
}

// Tabs would read \x09.
std::string source_text(const SourceLine* source) {
    std::string text(source ? trim(source->text) : "(no source line)");
    std::ranges::replace(text, '\t', ' ');
    return text;
}

std::string type_of(const ListedProgram& program) {
    return program.details ? program.details->type_name() : "-";
}

std::string title_of(const ListedProgram& program) {
    return printable(program.name) + (program.id ? fmt::format(" (id {})", program.id) : "");
}

void print_hot_lines(const Host& host, const ListedProgram& program, uint64_t samples) {
    host.print("\n{}\n", title_of(program));
    const std::vector<ProgramLine> lines = hot_lines(program);
    PlainTable table(">>><<<");
    table.add({"share", "total", "self", "function", "line", "source"});
    for (const ProgramLine& line : std::span(lines).first(std::min(lines.size(), max_hot_lines)))
        table.add({percent(line.count.total, samples), std::to_string(line.count.total),
                   std::to_string(line.count.self), line.function->name, location_of(line.source),
                   source_text(line.source)});
    table.print(host);
    if (lines.size() > max_hot_lines)
        host.print("  and {}, which --json and --annotate show\n",
                   counted(lines.size() - max_hot_lines, "more line"));
}

void print_recording(const Host& host, const ProgramListing& listing) {
    if (listing.programs.empty()) return host.print("The recording holds no BPF programs.\n");
    host.print("BPF code is in {} of {}{} ({}).\n\n", listing.samples_in_bpf,
               counted(listing.samples, "sample"),
               listing.event ? " of " + printable(listing.event) : "",
               percent(listing.samples_in_bpf, listing.samples));
    PlainTable table(">>>><><");
    table.add({"share", "total", "self", "id", "type", "size", "name"});
    for (const ListedProgram& program : listing.programs)
        table.add({percent(program.count.total, listing.samples),
                   std::to_string(program.count.total), std::to_string(program.count.self),
                   program.id ? std::to_string(program.id) : "-", type_of(program),
                   std::to_string(program.size()), program.name});
    table.print(host);
    for (const ListedProgram& program : listing.programs)
        if (program.count.total) print_hot_lines(host, program, listing.samples);
}

void print_loaded(const Host& host, const ListedProgram& program) {
    const bpf_prog_info& info = program.details->info();
    host.print("{}: {}, tag {}, loaded by uid {}\n", title_of(program), type_of(program),
               program.details->tag(), info.created_by_uid);
    std::string maps;
    for (const uint32_t id : program.details->map_ids()) maps += fmt::format(" {}", id);
    host.print("  {} bytes translated, {} JITed; maps:{}\n", info.xlated_prog_len, program.size(),
               maps.empty() ? " none" : maps);
    if (info.run_cnt) host.print("  {} in {} ns\n", counted(info.run_cnt, "run"), info.run_time_ns);
    PlainTable table("<><<<");
    for (const ListedFunction& function : program.functions) {
        const SourceLine* first = function.line_at(function.address);
        table.add({fmt::format("{:x}", function.address), std::to_string(function.size),
                   function.name, location_of(first), first ? source_text(first) : ""});
    }
    table.print(host);
}

void print_instructions(const Host& host, const ListedFunction& function,
                        const ProgramListing& listing) {
    const std::vector<ProgramInstruction> instructions = instructions_of(function, listing);
    if (instructions.empty()) return host.print("  Its code is not known.\n");
    PlainTable table(">><");
    table.add({"total", "self"});
    std::string last_heading;
    for (const auto& [address, bytes, text, source, count] : instructions) {
        const std::string heading =
            location_of(source) + (source ? "  " : "") + source_text(source);
        if (std::exchange(last_heading, heading) != heading) table.add({"", "", heading});
        table.add({blank_if_zero(count.total), blank_if_zero(count.self),
                   fmt::format("    {:x} +{:<#5x} {}", address, address - function.address,
                               text.empty() ? to_hex(bytes) : text)});
    }
    table.print(host);
}

} // namespace

void print_text(const Host& host, const ProgramListing& listing) {
    if (!listing.is_live) return print_recording(host, listing);
    if (listing.programs.empty()) host.print("No BPF programs are loaded.\n");
    for (const ListedProgram& program : listing.programs) {
        if (&program != listing.programs.data()) host.print("\n");
        print_loaded(host, program);
    }
}

void print_annotated_text(const Host& host, const ProgramListing& listing) {
    const char* gap = "";
    for (const ListedProgram& program : listing.programs) {
        for (const ListedFunction& function : program.functions) {
            host.print("{}{} in {}: {} bytes{}\n", std::exchange(gap, "\n"),
                       printable(function.name), title_of(program), function.size,
                       listing.is_live ? "" : ", " + counted(function.count().total, "sample"));
            print_instructions(host, function, listing);
        }
    }
}

} // namespace perfplug::bpf
