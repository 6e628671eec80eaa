// SPDX-License-Identifier: MIT
// The programs and libraries of a process, which may call each other by name. Any thread may ask.
#pragma once

#include <absl/functional/function_ref.h>

#include "common/index/binary-index.h"

namespace perfplug {

class LinkMap : public perfplug_link_map {
public:
    using Files = std::vector<const BinaryIndex*>;
    // No one caller or callee can be singled out among more files than this.
    static constexpr size_t most_files = 150;

    LinkMap();
    LinkMap(const LinkMap&) = delete;
    virtual ~LinkMap() = default;

    // At least the files that do so with a name, or nothing if they are too many.
    virtual std::optional<Files> exporting(std::string_view name) const = 0;
    virtual std::optional<Files> importing(std::string_view name) const = 0;
    virtual const BinaryIndex* program() const { return nullptr; }
    // Opens one after another, until `visit` returns false.
    virtual void for_each(absl::FunctionRef<bool(const BinaryIndex&)> visit) const = 0;
    // No mapped file is absent.
    virtual bool is_complete() const = 0;
};

// Of a few files that are open already.
class ListedFiles final : public LinkMap {
public:
    ListedFiles(Files files, bool is_complete)
        : files_(std::move(files)), is_complete_(is_complete) {}

    std::optional<Files> exporting(std::string_view) const override { return files_; }
    std::optional<Files> importing(std::string_view) const override { return files_; }
    void for_each(absl::FunctionRef<bool(const BinaryIndex&)> visit) const override {
        for (const BinaryIndex* file : files_)
            if (!visit(*file)) return;
    }
    bool is_complete() const override { return is_complete_; }

private:
    Files files_;
    bool is_complete_;
};

} // namespace perfplug
