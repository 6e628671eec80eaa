// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "common/base/hash-map.h"
#include "common/symbols/archive.h"
#include "common/symbols/binary.h"
#include "common/symbols/file-search.h"

namespace perfplug {

// Finds and opens each binary once. Any thread may ask it.
class BinaryCache {
public:
    explicit BinaryCache(SearchOptions options) : search_(std::move(options)) {}
    BinaryCache(const BinaryCache&) = delete;
    BinaryCache& operator=(const BinaryCache&) = delete;

    // A file that holds libraries, with those that were opened.
    struct OpenArchive {
        Archive index;
        WantedFile wanted;
        std::string path;
        std::map<uint64_t, Binary*> by_start = {};
    };

    // The file or vDSO that a recording describes. Null, after one warning, if there is no such
    // file or it is another one; and without a warning if it is no ELF file.
    Binary* find(const WantedFile& wanted);
    // Null unless find() has given it.
    Binary* found_before(const WantedFile& wanted) const;
    // For a file that find() passed over: null unless it can be searched for libraries.
    OpenArchive* find_archive(const WantedFile& wanted);
    Binary* member_at(OpenArchive& archive, uint64_t offset);

    // A file that the user named. Throws an Error.
    Binary& open(const std::string& path);
    Binary& at(uint32_t id);
    // The first of these that is the wanted file, or null.
    Binary* first_match(const std::vector<std::string>& paths, const WantedFile& wanted);

    // Closes all others that find() has given. Returns how much those had charged.
    uint64_t close_all_but(const HashSet<const Binary*>& kept);

    void offer(const std::string& build_id, const std::string& path);
    const FileSearch& search() const { return search_; }

    // Of the files that were written to or cut short while they were being read.
    void warn_of_changes() const;
    // A line for each way in which a search of their code gave up, and where it did.
    void trace_what_was_given_up() const;

private:
    Binary& add(ElfFile file, const std::string& name);
    Binary* look_for(const WantedFile& wanted);
    void report_absence(const Error& error);

    mutable std::mutex mutex_;
    mutable std::mutex found_mutex_; // to read `found_` without the other, or to change it
    FileSearch search_;
    std::map<uint32_t, Binary> binaries_; // by id
    uint32_t next_id_ = 0;
    // By name, build id, machine, inode and generation.
    std::map<std::tuple<std::string, std::string, uint16_t, uint64_t, uint64_t>, Binary*,
             std::less<>>
        found_;
    std::map<std::pair<std::string, std::string>, Binary*> by_build_id_; // and name
    std::map<std::string, Binary*> opened_;
    std::map<std::string, std::optional<OpenArchive>> archives_; // by path
};

} // namespace perfplug
