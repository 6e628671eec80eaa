// SPDX-License-Identifier: MIT
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "common/symbols/binary.h"
#include "common/symbols/file-search.h"

namespace perfplug {

// Finds and opens each binary once.
class BinaryCache {
public:
    explicit BinaryCache(SearchOptions options) : search_(std::move(options)) {}
    BinaryCache(const BinaryCache&) = delete;
    BinaryCache& operator=(const BinaryCache&) = delete;

    // The file or vDSO that a recording calls `name`. `build_id` is empty if none was recorded.
    // Null, after one warning, if there is no such file or it has another build id.
    Binary* find(std::string_view name, std::string_view build_id, uint16_t machine);
    // A file that the user named. Throws an Error.
    Binary& open(const std::string& path);
    // find() tries `path` for this build id when all else fails.
    void offer(const std::string& build_id, const std::string& path) { offered_[build_id] = path; }
    Binary& add(ElfFile file, const std::string& name);
    Binary& at(uint32_t id) { return binaries_.at(id); }

    // A process's JIT symbols by run-time address; `name` is like /tmp/perf-PID.map. Empty if
    // there are none.
    const SymbolTable& jit_symbols(const std::string& name);

    FileSearch& search() { return search_; }

private:
    Binary* look_for(const WantedFile& wanted);
    SymbolTable read_jit_map(const std::string& name);
    void report_absence(const std::string& message);

    FileSearch search_;
    std::deque<Binary> binaries_;
    std::map<std::tuple<std::string, std::string, uint16_t>, Binary*> found_;
    std::map<std::string, Binary*> opened_;
    std::map<std::string, std::string> offered_;
    std::map<std::string, SymbolTable> jit_symbols_;
    unsigned absences_ = 0;
};

} // namespace perfplug
