// SPDX-License-Identifier: MIT
// The parts of union perf_mem_data_src, as linux/perf_event.h defines them.
#include <utility>

#include "plugins/script/payload-text.h"

namespace perfplug {
namespace {

using Names = std::initializer_list<std::string_view>;

// The widths of its members, from the lowest bit up.
struct DataSource {
    explicit DataSource(uint64_t word) : rest(word) {}

    unsigned take(unsigned width) {
        return std::exchange(rest, rest >> width) & ((1U << width) - 1);
    }

    uint64_t rest;
    unsigned operation = take(5), level = take(14), snoop = take(5), lock = take(2), tlb = take(7),
             level_number = take(4), remote = take(1), more_snoop = take(2), block = take(3),
             hops = take(3);
};

constexpr unsigned not_available = 1, hit = 2, miss = 4;

// "A or B", or "N/A".
class Alternatives {
public:
    explicit Alternatives(TextBuffer& out) : out_(out), start_(out.size()) {}

    void add(std::string_view name) { out_.add(count_++ ? " or " : "", name); }
    void add_each(unsigned bits, Names names) {
        for (const std::string_view name : names) {
            if (bits & 1 && !name.empty()) add(name);
            bits >>= 1;
        }
    }
    void finish(unsigned outcome = 0) {
        out_.add(out_.size() == start_ ? "N/A" : "", outcome & hit ? " hit" : "",
                 outcome & miss ? " miss" : "");
    }

private:
    TextBuffer& out_;
    size_t start_, count_ = 0;
};

std::string_view name_at(Names names, size_t index, std::string_view otherwise) {
    return index < names.size() ? names.begin()[index] : otherwise;
}

void add_level(TextBuffer& out, const DataSource& source) {
    Alternatives levels(out);
    if (source.remote) out.add("Remote ");
    if (source.hops)
        out.add(name_at({"", "core, same node", "node, same socket", "socket, same board", "board"},
                        source.hops, "N/A"),
                ' ');
    else
        levels.add_each(source.level,
                        {"N/A", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM",
                         "Remote RAM (1 hop)", "Remote RAM (2 hops)", "Remote Cache (1 hop)",
                         "Remote Cache (2 hops)", "I/O", "Uncached"});
    if (source.level_number)
        levels.add(name_at({"", "L1", "L2", "L3", "L4", "L5", "L6", "L7", "L8", "CXL", "I/O",
                            "Any cache", "LFB/MAB", "RAM", "PMEM"},
                           source.level_number, "N/A"));
    levels.finish(source.level);
}

} // namespace

void add_data_source(TextBuffer& out, uint64_t word) {
    const DataSource source(word);
    out.add("|OP ", name_at({"N/A", "LOAD", "STORE", "PFETCH", "EXEC"},
                            std::countr_zero(source.operation), "No"));
    out.add("|LVL ");
    add_level(out, source);

    out.add("|SNP ");
    Alternatives snoops(out);
    snoops.add_each(source.snoop, {"N/A", "None", "Hit", "Miss", "HitM"});
    snoops.add_each(source.more_snoop, {"Fwd", "Peer"});
    snoops.finish();

    out.add("|TLB ");
    Alternatives tlbs(out);
    tlbs.add_each(source.tlb, {"N/A", "", "", "L1", "L2", "Walker", "Fault"});
    tlbs.finish(source.tlb);

    out.add("|LCK ", name_at({"N/A", "Yes"}, std::countr_zero(source.lock), "No"));
    out.add("|BLK ",
            source.block & not_available
                ? " N/A"
                : name_at({" N/A", " Data", " Addr", " Data Addr"}, source.block >> 1, ""));
}

} // namespace perfplug
