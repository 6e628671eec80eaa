// SPDX-License-Identifier: MIT
#include "plugins/annotate/views.h"

#include "common/base/sorted.h"
#include "common/base/text.h"
#include "common/profile/labels.h"
#include "common/terminal/fit.h"
#include "common/terminal/table.h"

namespace perfplug {
namespace {

std::string without_tabs(std::string_view line) {
    constexpr size_t tab_width = 8;
    std::string text;
    for (const char c : line)
        c == '\t' ? text.append(tab_width - text.size() % tab_width, ' ') : text.append(1, c);
    return text;
}

// Which rows lie within `context` of one with samples. A gap too short to be worth a row stays.
template <class Rows>
std::vector<bool> rows_to_show(const Rows& rows, size_t context) {
    constexpr size_t shortest_gap = 4;
    std::vector<bool> is_shown(rows.size(), true);
    const auto hide = [&](size_t first, size_t end) {
        if (end >= first + shortest_gap) std::fill_n(is_shown.begin() + first, end - first, false);
    };
    size_t at = 0, cold_from = 0;
    for (const auto& [key, row] : rows) {
        if (row.cost.total.samples) {
            hide(cold_from, at - std::min(at, context));
            cold_from = at + 1 + context;
        }
        ++at;
    }
    hide(cold_from, at);
    return is_shown;
}

class ListingPrinter {
public:
    ListingPrinter(Screen& screen, const ListingView& view)
        : screen_(screen), view_(view), listing_(view.listing) {}

    void print() {
        perfplug::print(screen_, view_.summary);
        const uint64_t whole = view_.summary.all.weight;
        screen_.add_heading(fmt::format("{}: {} self, {} total", name_text(listing_.title),
                                        percent(listing_.cost.self.weight, whole),
                                        percent(listing_.cost.total.weight, whole)));
        if (view_.shows_code) {
            for (const ListedCode& code : listing_.code) print_code(code);
            return note_unplaced(listing_.without_address, "instruction");
        }
        print_hottest();
        std::vector<const std::pair<const std::string, ListedFile>*> files;
        for (const auto& entry : listing_.files) files.push_back(&entry);
        sort_rows(files, std::greater(),
                  [](const auto* entry) { return entry->second.cost.total.weight; });
        for (const auto* entry : files) print_file(entry->first, entry->second);
        note_unplaced(listing_.without_line, "line");
    }

private:
    static Table new_table(std::string_view place, std::string_view text) {
        return Table({{"Self"}, {"Total"}, {place}, {text, Table::Kind::text}});
    }

    std::string name_text(std::string_view name) const {
        constexpr size_t room_for_shares = 26;
        return cut_name(printable(name), screen_.width() - room_for_shares);
    }

    std::vector<Table::Cell> row(const Cost& cost, std::string place, Table::Cell text) const {
        const uint64_t whole = view_.summary.all.weight;
        return {share_cell(cost.self.weight, view_.is_local ? listing_.cost.self.weight : whole),
                share_cell(cost.total.weight, view_.is_local ? listing_.cost.total.weight : whole),
                {std::move(place), Ink::faint},
                std::move(text)};
    }

    void note_unplaced(const Cost& cost, std::string_view place) const {
        if (cost.total.samples == 0) return;
        const uint64_t whole =
            view_.is_local ? listing_.cost.total.weight : view_.summary.all.weight;
        screen_.add_row("");
        screen_.add_text(fmt::format("{} total is at no known {}{}.",
                                     percent(cost.total.weight, whole), place,
                                     listing_.without_address.total.samples
                                         ? ": repair found the function, but not which of its calls"
                                         : ""));
    }

    static std::string place_text(std::string_view file, uint32_t line) {
        return fmt::format("{}:{}", base_name(file), line);
    }

    // Calls `add` for each row that is shown, and notes the others.
    void fill(Table& table, const auto& rows, std::string_view noun, const auto& add) const {
        const std::vector<bool> is_shown = rows_to_show(rows, view_.context);
        size_t at = 0, hidden = 0;
        for (const auto& [key, value] : rows) {
            if (is_shown[at++])
                add(key, value);
            else if (++hidden; at == rows.size() || is_shown[at])
                table.add(row(
                    {}, "...",
                    {fmt::format("({} without samples)", counted(std::exchange(hidden, 0), noun)),
                     Ink::faint}));
        }
    }

    // Ahead of a listing that is too long to take in at once.
    void print_hottest() const {
        constexpr size_t longest_glance = 40, most_rows = 5;
        struct Hot {
            std::string place;
            const ListedLine* line;
        };
        std::vector<Hot> hot;
        size_t length = 0;
        for (const auto& [path, file] : listing_.files) {
            length += file.lines.size();
            for (const auto& [number, line] : file.lines)
                if (line.cost.total.samples) hot.push_back({place_text(path, number), &line});
        }
        if (length <= longest_glance || hot.size() <= most_rows) return;
        sort_rows(hot, std::greater(),
                  [](const Hot& each) { return each.line->cost.total.weight; });
        Table table(
            {{"Self"}, {"Total"}, {"Hottest", Table::Kind::path}, {"Source", Table::Kind::text}});
        for (const auto& [place, line] : std::span(hot).first(most_rows))
            table.add(row(line->cost, place, {without_tabs(trim(line->text.value_or("")))}));
        screen_.add_row("");
        table.print(screen_);
    }

    void print_file(const std::string& path, const ListedFile& file) const {
        Table table = new_table("Line", "Source");
        const auto add = [&](uint32_t number, const ListedLine& line) {
            const Ink ink = line.cost.total.samples ? Ink::plain : Ink::faint;
            table.add(row(line.cost, std::to_string(number),
                          {line.text ? without_tabs(*line.text) : place_text(path, number), ink}));
        };
        if (std::ranges::all_of(file.lines, [](const auto& entry) { return !!entry.second.text; }))
            fill(table, file.lines, "line", add);
        else
            for (const auto& [number, line] : file.lines)
                if (line.cost.total.samples) add(number, line);
        screen_.add_heading(path);
        table.print(screen_);
    }

    std::string source_of(const ListedInstruction& instruction) const {
        std::string text = place_text(instruction.file, instruction.line);
        const auto file = listing_.files.find(instruction.file);
        if (file == listing_.files.end()) return text;
        const auto line = file->second.lines.find(instruction.line);
        if (line == file->second.lines.end() || !line->second.text) return text;
        return text + "  " + without_tabs(trim(*line->second.text));
    }

    void print_code(const ListedCode& code) const {
        if (code.instructions.empty()) return;
        Table table = new_table("Address", "Code");
        std::string last_source;
        fill(table, code.instructions, "instruction",
             [&](uint64_t address, const ListedInstruction& instruction) {
                 if (std::string source = instruction.line ? source_of(instruction) : last_source;
                     source != last_source)
                     table.add(row({}, "", {last_source = source, Ink::faint}));
                 const std::string text = instruction.text.empty()
                                              ? fmt::format("+{:#x}", address - code.start)
                                              : instruction.text;
                 table.add(
                     row(instruction.cost, fmt::format("{:x}", address), {text, Ink::plain, "  "}));
             });
        screen_.add_heading(fmt::format("{}{} in {}", code.inlined_name ? "inlined into " : "",
                                        name_text(code.holder), code.module));
        table.print(screen_);
    }

    Screen& screen_;
    const ListingView& view_;
    const Listing& listing_;
};

} // namespace

void print(Screen& screen, const ListingView& view) {
    ListingPrinter(screen, view).print();
}

std::string as_json(const ListingView& view) {
    const Listing& listing = view.listing;
    JsonWriter json;
    add_members(json, view.summary);
    json.add("function", listing.title);
    add_members(json, listing.cost);
    json.begin_object("without_line");
    add_members(json, listing.without_line);
    json.end();
    json.add_objects("files", listing.files, [&](const auto& file) {
        json.add("file", file.first);
        add_members(json, file.second.cost);
        json.add_objects("lines", file.second.lines, [&](const auto& entry) {
            const auto& [number, line] = entry;
            json.add("line", number);
            add_members(json, line.cost);
            json.add("text", line.text ? *line.text : json_null);
        });
    });
    json.add_objects("code", listing.code, [&](const ListedCode& code) {
        json.add({{"function", code.holder}, {"binary", code.module}});
        add_members(json, code.cost);
        json.add_objects("instructions", code.instructions, [&](const auto& entry) {
            const auto& [address, instruction] = entry;
            json.add_address("address", address);
            add_members(json, instruction.cost);
            json.add({{"file", text_or_null(instruction.file)},
                      {"line", instruction.line},
                      {"text", text_or_null(instruction.text)}});
        });
    });
    return json.finish();
}

} // namespace perfplug
