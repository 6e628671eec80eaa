// SPDX-License-Identifier: MIT
// Which files export and import each name. All address spaces share one table, so that a process
// that loads one more library pays for that library alone. Most libraries never run: their names
// are read, and they are closed again.
#pragma once

#include <condition_variable>

#include "common/index/link-map.h"
#include "common/symbols/binary-cache.h"
#include "host/process/address-space.h"

namespace perfplug {

class LinkMaps {
public:
    explicit LinkMaps(BinaryCache& binaries);
    ~LinkMaps();

    // Only these are for the hooks' thread. The space has a files_key().
    const LinkMap& of(const AddressSpace& space, absl::FunctionRef<WantedFile(Module&)> describe);
    void clear();

private:
    class OfSpace;
    struct File {
        uint32_t module = 0;
        WantedFile wanted;
        const Binary* open = nullptr; // if it was when it was listed
        Memo<const BinaryIndex*> index{};
    };
    using Lock = std::unique_lock<std::mutex>;

    const BinaryIndex* index_of(const File& file);
    std::optional<std::vector<std::pair<size_t, bool>>> names_in(const File& file);
    // Each thread that needs the table helps to complete it.
    Lock complete_table();

    BinaryCache& binaries_;
    HashMap<uint64_t, std::unique_ptr<OfSpace>> by_files_key_;
    HashSet<const LoadedFile*> listed_;

    std::mutex mutex_; // for the rest
    std::condition_variable has_read_;
    std::map<uint32_t, File> files_; // by module
    std::deque<const File*> unread_; // the earliest first, which most spaces have
    std::vector<const File*> absent_;
    size_t being_read_ = 0;
    // Modules, by the hash of a name and whether they define it.
    HashMap<std::pair<size_t, bool>, absl::InlinedVector<uint32_t, 4>> by_name_;
};

} // namespace perfplug
