// SPDX-License-Identifier: MIT
// Which binaries a recording ran, and how many of its samples each finding affects.
#pragma once

#include "common/symbols/file-search.h"
#include "plugins/check/printer.h"

namespace perfplug::check {

class Ranking {
public:
    struct RankedFinding {
        const CheckedFile* file = nullptr;
        const FrameFinding* finding = nullptr;
        uint64_t samples = 0;
    };

    // The profile must outlive this.
    Ranking(Host host, const perfplug_profile& profile, const SearchPlaces& places);

    // One for each file that has a frame in some stack.
    const std::vector<InputPath>& inputs() const { return inputs_; }
    // The modules that have frames, but whose file is absent or isn't the recorded one.
    const std::set<std::string>& absent() const { return absent_; }
    // The first of the files that were left out because they unwind by ORC, or nothing.
    const std::string& first_with_orc() const { return first_with_orc_; }

    // `files` has the result for each input. Returns the findings with most samples first, and
    // fills in the totals' samples.
    std::vector<RankedFinding> rank(std::span<const CheckedFile> files, CheckTotals& totals) const;

private:
    struct SampledPlace {
        static constexpr uint32_t nowhere = UINT32_MAX;

        uint32_t input = nowhere;
        FrameId frame = PERFPLUG_NO_FRAME;
        uint64_t address = 0;
    };

    template <class Visit>
    void for_each_frame(const perfplug_stack& stack, const Visit& visit) const;
    uint32_t add_input(const perfplug_module& module, const std::string& path, const ElfView& elf);
    uint32_t add_kernel_module(const perfplug_module& module, FileSearch& search);
    const FrameFinding* first_finding_at(const SampledPlace& location,
                                         const FileReport& report) const;

    Host host_;
    const perfplug_profile& profile_;
    std::vector<InputPath> inputs_;
    std::set<std::string> absent_;
    std::string first_with_orc_;
    std::vector<SampledPlace> locations_; // by place
};

} // namespace perfplug::check
