// SPDX-License-Identifier: MIT
#include "plugins/bpf/listing.h"

#include <tuple>

#include "common/base/sorted.h"
#include "common/disassembly/disassembly.h"
#include "common/plugin/recording.h"

namespace perfplug::bpf {
namespace {

std::string short_name(std::string_view name) {
    const auto parts = split_name(name);
    return std::string(parts && !parts->function.empty() ? parts->function : name);
}

// Gathers a recording's programs, and counts stacks into them.
class SampleCounter {
public:
    SampleCounter(const Host& host, Catalog& catalog) : host_(host), catalog_(catalog) {
        for (const auto& [id, program] : catalog.programs())
            by_id_[id] = add(list_program(program));
        for (const auto& [key, code] : catalog.codes())
            if (code.program_id) place_of(code);
    }

    // False if no frame of the stack is in BPF code.
    bool count(const perfplug_tally& tally) {
        seen_.clear();
        bool is_leaf = true;
        for (const FrameId id : frames_of(*tally.stack)) {
            const perfplug_frame& frame = host_.frame(id);
            if (const JitedRange* code = catalog_.code_at(frame)) {
                catalog_.function_of(*code); // says why, if it has no lines
                count(place_of(*code), instruction_address(frame),
                      {is_leaf ? tally.samples : 0, tally.samples});
            }
            is_leaf = false;
        }
        return !seen_.empty();
    }

    std::vector<ListedProgram> take() { return std::move(programs_); }

private:
    struct Place {
        size_t program, function;
        bool operator==(const Place&) const = default;
    };

    // An interrupt can enter a function again; a sample counts for the innermost frame only.
    void count(Place place, uint64_t address, Count count) {
        if (std::ranges::count(seen_, place)) return;
        ListedProgram& program = programs_[place.program];
        if (!std::ranges::count(seen_, place.program, &Place::program)) program.count += count;
        program.functions[place.function].by_address[address] += count;
        seen_.push_back(place);
    }

    size_t add(ListedProgram program) {
        programs_.push_back(std::move(program));
        return programs_.size() - 1;
    }

    size_t program_of(const JitedRange& code) {
        const auto [entry, is_new] = by_id_.try_emplace(code.program_id);
        if (is_new || code.program_id == 0)
            entry->second = add({code.program_id, short_name(code.name), nullptr, {}, {}});
        return entry->second;
    }

    Place place_of(const JitedRange& code) {
        const auto [entry, is_new] = places_.try_emplace(&code);
        if (!is_new) return entry->second;
        const size_t program = program_of(code);
        std::vector<ListedFunction>& functions = programs_[program].functions;
        auto found = std::ranges::find(functions, code.address, &ListedFunction::address);
        if (found == functions.end())
            found = functions.insert(found, {"", code.address, code.size, nullptr, {}});
        if (!found->details || !*found->details->name) found->name = short_name(code.name);
        return entry->second = {program, static_cast<size_t>(found - functions.begin())};
    }

    const Host& host_;
    Catalog& catalog_;
    std::vector<ListedProgram> programs_;
    std::map<uint32_t, size_t> by_id_;
    std::map<const JitedRange*, Place> places_;
    std::vector<Place> seen_; // in the current stack
};

// Adds up the entries of each line. Leaves them in order of function, file and number.
std::vector<ProgramLine> merged(std::vector<ProgramLine> entries) {
    const auto key = [](const ProgramLine& line) {
        return std::tuple(line.function, std::string_view(line.source ? line.source->file : ""),
                          line.source ? line.source->number : 0);
    };
    sort_rows(entries, std::less(), key);
    std::vector<ProgramLine> lines;
    for (const ProgramLine& entry : entries) {
        if (!lines.empty() && key(lines.back()) == key(entry))
            lines.back().count += entry.count;
        else
            lines.push_back(entry);
    }
    return lines;
}

// An instruction starts at each line, so none is read across one.
Bytes code_before_next_line(const Subprogram& function, uint64_t offset) {
    const uint64_t address = function.address + offset;
    const auto next = std::ranges::upper_bound(function.lines, address, {}, &SourceLine::address);
    const Bytes rest = function.code.subspan(offset);
    return next == function.lines.end() ? rest : rest.first(next->address - address);
}

} // namespace

Count ListedFunction::count() const {
    Count sum;
    for (const auto& [at, count] : by_address) sum += count;
    return sum;
}

uint64_t ListedProgram::size() const {
    if (details && details->info().jited_prog_len) return details->info().jited_prog_len;
    uint64_t sum = 0;
    for (const ListedFunction& function : functions) sum += function.size;
    return sum;
}

ListedProgram list_program(const Program& program) {
    ListedProgram listed{program.info().id, std::string(program.name()), &program, {}, {}};
    if (listed.name.empty()) listed.name = "bpf_prog_" + program.tag();
    for (const Subprogram& function : program.functions()) {
        const std::string name = *function.name ? function.name
                                 : listed.functions.empty()
                                     ? listed.name
                                     : fmt::format("subprogram_{}", listed.functions.size());
        listed.functions.push_back({name, function.address, function.size, &function, {}});
    }
    return listed;
}

ProgramListing list_recording(const Host& host, Catalog& catalog, const perfplug_profile& profile) {
    ProgramListing listing;
    SampleCounter counter(host, catalog);
    const perfplug_event* event = first_event(host, profile);
    listing.event = event ? event->name : nullptr;
    for (const perfplug_tally* tally : tallies_of(profile)) {
        if (tally->event != event) continue;
        listing.samples += tally->samples;
        if (counter.count(*tally)) listing.samples_in_bpf += tally->samples;
    }
    listing.programs = counter.take();
    sort_rows(listing.programs, std::less(), [](const ListedProgram& program) {
        return std::tuple(~program.count.total, ~program.count.self, program.id);
    });
    return listing;
}

void narrow_to(ProgramListing& listing, std::string_view name) {
    const std::string wanted = short_name(name);
    std::string known;
    for (ListedProgram& program : listing.programs) {
        known += (known.empty() ? "there are " : ", ") + program.name;
        if (program.name == wanted || (program.id && std::to_string(program.id) == wanted))
            continue;
        std::erase_if(program.functions,
                      [&](const auto& function) { return function.name != wanted; });
    }
    std::erase_if(listing.programs, [](const auto& program) { return program.functions.empty(); });
    if (listing.programs.empty())
        fail("--annotate: no BPF program or function with JITed code is named {}; {}", name,
             known.empty() ? "there are none" : known);
}

std::vector<ProgramLine> hot_lines(const ListedProgram& program) {
    std::vector<ProgramLine> entries;
    for (const ListedFunction& function : program.functions)
        for (const auto& [address, count] : function.by_address)
            entries.push_back({&function, function.line_at(address), count});
    std::vector<ProgramLine> lines = merged(std::move(entries));
    sort_rows(lines, std::greater(),
              [](const ProgramLine& line) { return std::pair(line.count.total, line.count.self); });
    return lines;
}

std::vector<ProgramLine> all_lines(const ListedProgram& program) {
    std::vector<ProgramLine> entries;
    for (const ListedFunction& function : program.functions)
        if (function.details)
            for (const SourceLine& line : function.details->lines)
                if (line.number) entries.push_back({&function, &line, {}});
    return merged(std::move(entries));
}

std::vector<ProgramInstruction> instructions_of(const ListedFunction& function,
                                                const ProgramListing& listing) {
    std::vector<ProgramInstruction> instructions;
    if (!function.details) return instructions;
    auto sampled = function.by_address.begin();
    for (size_t offset = 0; offset < function.details->code.size();) {
        const Text line{code_before_next_line(*function.details, offset), function.address + offset,
                        listing.order};
        for (const InstructionText& shown : disassemble(listing.machine, line)) {
            const uint64_t end = shown.address + shown.bytes.size();
            Count count;
            for (; sampled != function.by_address.end() && sampled->first < end; ++sampled)
                count += sampled->second;
            instructions.push_back({shown.address, shown.bytes, shown.is_known ? shown.text : "",
                                    function.line_at(shown.address), count});
        }
        offset += line.bytes.size();
    }
    return instructions;
}

} // namespace perfplug::bpf
