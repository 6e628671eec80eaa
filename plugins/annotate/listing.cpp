// SPDX-License-Identifier: MIT
#include "plugins/annotate/listing.h"

#include "common/base/sorted.h"
#include "common/profile/labels.h"

namespace perfplug {
namespace {

class Lister {
public:
    Lister(const Host& host, Subjects& subjects, const Found& function)
        : host_(host), subjects_(subjects), function_(function) {}

    void add(const perfplug_tally& tally) {
        const std::span<const FrameId> frames = subjects_.frames_of(tally);
        for (size_t at = 0; at < frames.size(); ++at) {
            std::optional<Accounts>& accounts = by_frame_[frames[at]];
            if (!accounts) accounts = accounts_of(frames[at]);
            for (const auto& [cost, is_innermost] : *accounts)
                cost->charge(tally, at == 0 && is_innermost);
        }
    }

    Listing take() {
        listing_.title = function_.describe();
        for (auto& [key, code] : code_) listing_.code.push_back(std::move(code));
        sort_rows(listing_.code, std::greater(),
                  [](const ListedCode& code) { return code.cost.total.weight; });
        return std::move(listing_);
    }

private:
    // What a frame is charged to. A function that was inlined into itself has several lines there.
    using Accounts = std::vector<std::pair<Cost*, bool>>;

    Accounts accounts_of(FrameId id) {
        Accounts accounts;
        const perfplug_symbol* level = nullptr;
        const std::span<const Subjects::Id> subjects = subjects_.at(id);
        for (size_t depth = 0; depth < subjects.size(); ++depth) {
            if (!function_.has(subjects_[subjects[depth]])) continue;
            const bool is_innermost = subjects_.is_in_language(id) ? depth == 0 : !level;
            level = &host_.symbol(id, PERFPLUG_LINES);
            for (size_t i = 0; i < depth; ++i) level = level->inlined_into;
            for (Cost* cost : source_costs(*level)) accounts.emplace_back(cost, is_innermost);
        }
        if (level)
            for (Cost* cost : code_costs(id, *level)) accounts.emplace_back(cost, true);
        return accounts;
    }

    std::vector<Cost*> source_costs(const perfplug_symbol& level) {
        if (!level.file || !level.line) return {&listing_.cost, &listing_.without_line};
        ListedFile& file = listing_.files[level.file];
        ListedLine& line = file.lines[level.line];
        if (level.text) line.text = level.text;
        return {&listing_.cost, &file.cost, &line.cost};
    }

    std::vector<Cost*> code_costs(FrameId id, const perfplug_symbol& level) {
        const perfplug_frame& frame = host_.frame(id);
        if (!frame.module || frame.module->kind == PERFPLUG_MODULE_LANGUAGE) return {};
        const perfplug_symbol& holder = host_.symbol(id, PERFPLUG_NAMES);
        uint64_t address = has_live_name(frame) ? frame.address : frame.offset;
        const perfplug_binary* binary = host_.binary(frame, address);
        const uint64_t start = holder.name ? address - holder.offset : 0;

        const auto [entry, is_new] = code_.try_emplace({frame.module->name, start});
        ListedCode& code = entry->second;
        if (is_new) {
            code.holder = function_label(frame, holder);
            code.module = frame.module->name;
            code.binary = binary;
            code.inlined_name = level.inlined_into ? level.linkage_name : nullptr;
            code.start = start;
            code.some_frame = id;
            code.frame_address = address;
        }
        if (frame.role == PERFPLUG_FUNCTION) return {&code.cost, &listing_.without_address};
        ListedInstruction& instruction =
            code.instructions[address - (frame.role == PERFPLUG_RETURN_ADDRESS)];
        instruction.file = level.file ? level.file : "";
        instruction.line = level.line;
        return {&code.cost, &instruction.cost};
    }

    const Host& host_;
    Subjects& subjects_;
    const Found& function_;
    Listing listing_;
    std::map<std::pair<std::string, uint64_t>, ListedCode> code_;
    IdTable<std::optional<Accounts>> by_frame_;
};

} // namespace

Listing list_function(const Host& host, Tallies tallies, Subjects& subjects,
                      const Found& function) {
    Lister lister(host, subjects, function);
    for (const perfplug_tally* tally : tallies) lister.add(*tally);
    return lister.take();
}

} // namespace perfplug
