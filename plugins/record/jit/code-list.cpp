// SPDX-License-Identifier: MIT
#include "plugins/record/jit/code-list.h"

#include <fmt/format.h>

#include "common/symbols/symbol-lines.h"

namespace perfplug::record {
namespace {

constexpr size_t most_pieces = 400'000; // some 30 MB
constexpr size_t compared_size = 64;

} // namespace

bool CodeList::was_rewritten() const {
    return file_->read(position_ - last_read_.size(), last_read_.size()) != last_read_;
}

// What is forgotten is named at the end, like what is written late.
void CodeList::forget_all() {
    coming_.clear();
    pieces_.clear();
    has_forgotten_ = true;
}

void CodeList::queue(const ListedCode& code) {
    if (!code.since && coming_.empty()) return place(code);
    coming_.push_back(code);
    if (coming_.size() == most_pieces) forget_all();
}

void CodeList::read_on() {
    const uint64_t before = position_;
    for (GrowingFile::Growth growth : file_->take_growth()) {
        // Names that are no longer kept up to date would be false.
        if (!is_damaged_ && growth.size > largest_symbol_file) {
            is_damaged_ = true;
            forget_all();
            fail("it is larger than {} MiB", largest_symbol_file >> 20);
        }
        if (is_damaged_) return;
        try {
            format_->scan(*file_, position_, growth, false,
                          [this](const ListedCode& code) { queue(code); });
        } catch (const Error&) {
            is_damaged_ = true;
            last_read_.clear();
            fail("it is damaged at byte {}", position_);
        }
    }
    if (position_ == before) return;
    const size_t size = std::min<uint64_t>(position_, compared_size);
    last_read_ = file_->read(position_ - size, size);
}

void CodeList::place(const ListedCode& code) {
    const uint64_t end = code.start + code.size;
    if (end <= code.start) return;
    if (pieces_.size() >= most_pieces) {
        pieces_.clear();
        has_forgotten_ = true;
    }
    std::optional<Piece> before;
    for (auto old = pieces_.upper_bound(code.start);
         old != pieces_.end() && old->second.start < end;) {
        if (old->second.start < code.start) before = old->second;
        if (old->first > end)
            old->second.start = end;
        else
            old = pieces_.erase(old);
    }
    if (before) pieces_[code.start] = *before;
    pieces_[end] = {code.start, code};
}

const ListedCode* CodeList::find(uint64_t address, uint64_t time) {
    was_asked_ = true;
    for (; !coming_.empty() && coming_.front().since <= time; coming_.pop_front())
        place(coming_.front());
    const auto piece = pieces_.upper_bound(address);
    return piece != pieces_.end() && piece->second.start <= address ? &piece->second.code : nullptr;
}

void CodeList::read_again(const ListFormat::Visit& visit) const try {
    struct stat status {};
    if (fstat(file_->descriptor(), &status) != 0) return;
    const uint64_t size = std::min<uint64_t>(status.st_size, largest_symbol_file);
    const std::unique_ptr<ListFormat> format = make_format_();
    uint64_t position = 0;
    // With nothing to go by, the last entry for an address counts, as in perf.
    format->scan(*file_, position, {size, has_forgotten_ || !was_asked_ ? 0 : UINT64_MAX}, true,
                 visit);
} catch (const Error&) {
    return; // what came before the damage counts
}

// An address gets the entry that was there when it was seen, or else the first to come. A return
// address may be the end of its function.
std::string CodeList::take_late_names(std::map<uint64_t, uint64_t>& unnamed) const {
    if (unnamed.empty()) return "";
    std::map<uint64_t, ListedCode> by_address;
    read_again([&](const ListedCode& code) {
        const auto end = unnamed.upper_bound(std::max(code.start, code.start + code.size));
        for (auto seen = unnamed.lower_bound(code.start); seen != end; ++seen) {
            const uint64_t address = seen->first;
            ListedCode& best = by_address.try_emplace(address, code).first->second;
            if (address - code.start < code.size &&
                (code.since <= seen->second || address - best.start == best.size))
                best = code;
        }
    });
    std::map<std::pair<uint64_t, uint64_t>, ListedCode> in_order;
    for (const auto& [address, code] : by_address) {
        if (address - code.start < code.size) unnamed.erase(address);
        in_order[{uint64_t{code.entry.position}, code.start}] = code;
    }
    std::string text;
    for (const auto& [place, code] : in_order) {
        std::string name = function_at(code, 0).name;
        std::ranges::replace(name, '\n', ' ');
        if (!name.empty()) text += fmt::format("{:x} {:x} {}\n", code.start, code.size, name);
    }
    return text;
}

} // namespace perfplug::record
