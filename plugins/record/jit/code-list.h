// SPDX-License-Identifier: MIT
// A file in which a JIT lists its code, read as it grows. Addresses are used again, so what is at
// one depends on the time. Times are monotonic.
#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <functional>
#include <map>

#include "common/runtimes/live-name.h"
#include "plugins/record/jit/growing-file.h"

namespace perfplug::record {

// Its name and all else stay in the file until they are needed, which few are.
struct ListedCode {
    struct Part {
        uint64_t position : 40 = 0, size : 24 = 0;
    };
    static constexpr uint64_t largest_part = (1 << 24) - 1;

    uint64_t start = 0, size = 0;
    uint64_t since = 0; // it was not there before
    Part entry{}, lines{};
};

// What a perf map and a jitdump differ in.
class ListFormat {
public:
    using Visit = std::function<void(const ListedCode&)>;

    virtual ~ListFormat() = default;

    // Visits the entries from `position` on that are complete, and moves it past them. Throws an
    // Error at damage that hides the rest.
    virtual void scan(const GrowingFile& file, uint64_t& position, GrowingFile::Growth growth,
                      bool is_finished, const Visit& visit) = 0;
    // Without a name if the entry is damaged.
    virtual LiveFunction function_at(const GrowingFile& file, const ListedCode& code,
                                     uint64_t offset) const = 0;
    // Empty if the file doesn't have them.
    virtual std::string instructions(const GrowingFile&, const ListedCode&) const { return ""; }
};

std::unique_ptr<ListFormat> perf_map_format();
std::unique_ptr<ListFormat> jitdump_format();

class CodeList {
public:
    using MakeFormat = std::unique_ptr<ListFormat> (*)();

    CodeList(std::shared_ptr<GrowingFile> file, MakeFormat make_format, uint64_t number)
        : file_(std::move(file)),
          make_format_(make_format),
          format_(make_format()),
          number_(number) {}

    // No other list of the run has it.
    uint64_t number() const { return number_; }
    const GrowingFile& file() const { return *file_; }
    // Whether what was read of it is no longer there.
    bool was_rewritten() const;
    // Takes in what has been written. Throws an Error once, if the file is damaged.
    void read_on();
    // Times must not go back. The result lasts until the next call.
    const ListedCode* find(uint64_t address, uint64_t time);
    // For addresses that find() did not know, with their times: takes out those that the file has
    // by now, and gives their entries as a perf map.
    std::string take_late_names(std::map<uint64_t, uint64_t>& unnamed) const;

    LiveFunction function_at(const ListedCode& code, uint64_t offset) const {
        return format_->function_at(*file_, code, offset);
    }
    std::string instructions(const ListedCode& code) const {
        return format_->instructions(*file_, code);
    }

private:
    // What later code has left of it. The key is where that ends.
    struct Piece {
        uint64_t start = 0;
        ListedCode code;
    };

    void queue(const ListedCode& code);
    void forget_all();
    void read_again(const ListFormat::Visit& visit) const;
    void place(const ListedCode& code);

    std::shared_ptr<GrowingFile> file_;
    MakeFormat make_format_;
    std::unique_ptr<ListFormat> format_;
    uint64_t number_, position_ = 0;
    std::string last_read_;
    bool is_damaged_ = false, has_forgotten_ = false, was_asked_ = false;
    std::deque<ListedCode> coming_;
    absl::btree_map<uint64_t, Piece> pieces_;
};

} // namespace perfplug::record
