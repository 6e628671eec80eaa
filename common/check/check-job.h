// SPDX-License-Identifier: MIT
#pragma once

#include "common/check/report.h"
#include "common/machine/arch.h"

namespace perfplug {

namespace check {

struct CheckOptions {
    bool wants_paths = false, wants_lines = false;
    // Optional: calls work(item) for each item below a count, on the host's workers.
    std::function<void(size_t, const std::function<void(size_t)>&)> in_parallel = nullptr;

    // Calls work(part) for parts of the items, perhaps in parallel. Joins the vectors it gives.
    template <class Item, class Work>
    auto in_parts(const std::vector<Item>& items, const Work& work) const {
        constexpr size_t part_size = 256;
        using Results = decltype(work(std::span(items)));
        std::vector<Results> results((items.size() + part_size - 1) / part_size);
        const auto run = [&](size_t part) {
            const std::span rest = std::span(items).subspan(part * part_size);
            results[part] = work(rest.first(std::min(part_size, rest.size())));
        };
        if (in_parallel)
            in_parallel(results.size(), run);
        else
            for (size_t part = 0; part < results.size(); ++part) run(part);
        Results all;
        for (Results& some : results) std::ranges::move(some, std::back_inserter(all));
        return all;
    }
};

} // namespace check

// One file for an architecture's check_frames(), which throws an Error if the file is damaged.
class CheckJob {
public:
    const Arch& arch;
    const ElfView& elf;   // an object file is relocated in place, so it must be the job's own
    const ElfView* debug; // a linked file's separate debug file, or null
    check::CheckOptions options;
    check::FileReport report;
};

} // namespace perfplug
