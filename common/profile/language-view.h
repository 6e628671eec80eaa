// SPDX-License-Identifier: MIT
// Stacks as the program's language has them: what its runtime does counts for the function that
// called on it. Other libraries and the kernel stay, and so does any stack without such a function.
#pragma once

#include "common/base/id-table.h"
#include "common/plugin/host.h"
#include "common/profile/cost.h"

namespace perfplug {

inline constexpr perfplug_option native_option = PERFPLUG_OPTION(
    0, "native", nullptr, "show the C frames of Java, Node, Python, Ruby and PHP too");

class LanguageView {
public:
    // It folds nothing.
    explicit LanguageView(Host host) : host_(host) {}
    LanguageView(Host host, Tallies tallies);

    bool folds() const { return folds_; }
    // Valid until the next call.
    std::span<const FrameId> frames_of(std::span<const FrameId> frames) {
        return folds_ ? fold(frames) : frames;
    }
    std::span<const FrameId> frames_of(const perfplug_stack& stack) {
        return frames_of(perfplug::frames_of(stack));
    }

private:
    enum class Kind : uint8_t { unknown, language, stub, c_library, late_copy, other };

    Kind kind_of(FrameId id);
    // How many there are up to the outermost of the language's own, or 0.
    size_t count_within_language(std::span<const FrameId> frames);
    void find_runtime(std::span<const FrameId> callers);
    std::span<const FrameId> fold(std::span<const FrameId> frames);

    Host host_;
    bool folds_ = false;
    IdTable<Kind> kinds_;         // by frame
    IdTable<uint8_t> is_runtime_; // by module
    std::vector<FrameId> kept_;
};

// By its name, that of a C library or its loader.
bool is_c_library(std::string_view module);

} // namespace perfplug
