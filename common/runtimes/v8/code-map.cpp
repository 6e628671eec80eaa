// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/code-map.h"

#include "common/runtimes/v8/v8.h"

namespace perfplug::js {

CodeMap::CodeMap(const Function& outermost, uint32_t line)
    : functions_{{outermost.name, outermost.script}}, rows_{{0, {-1, line}}} {}

const CodeMap::Inlining& CodeMap::function_of(int32_t inlining) const {
    verify(uint32_t(inlining + 1) < functions_.size(), "a position is in a known function");
    return functions_[inlining + 1];
}

int32_t CodeMap::add_inlining(const Function& function, Site call) {
    constexpr size_t most_inlinings = 4096;
    function_of(call.inlining);
    verify(functions_.size() <= most_inlinings, "few functions are inlined");
    functions_.push_back({function.name, function.script, call});
    return int32_t(functions_.size()) - 2;
}

void CodeMap::add_row(uint32_t offset, Site site) {
    verify(offset >= rows_.back().offset, "positions are in order");
    if (offset == rows_.back().offset)
        rows_.back().site = site;
    else if (site != rows_.back().site)
        rows_.push_back({offset, site});
}

CodeMap::Site CodeMap::site_of(SourcePosition source) const {
    return {source.inlining, function_of(source.inlining).script->line_at(source.position)};
}

SharedName CodeMap::name_at(uint32_t offset) {
    return name_of(std::ranges::upper_bound(rows_, offset, {}, &Row::offset)[-1].site);
}

SharedName CodeMap::name_of(Site site) {
    SharedName& name = names_[{site.inlining, site.line}];
    if (name) return name;
    std::vector<LiveFunction> path;
    for (;; site = function_of(site.inlining).call) {
        const Inlining& function = function_of(site.inlining);
        path.push_back({function.name, function.script->file, site.line});
        if (site.inlining < 0) break;
    }
    return name = std::make_shared<LiveName>(std::string(v8.language_module),
                                             PERFPLUG_MODULE_LANGUAGE, std::move(path));
}

size_t CodeMap::bytes_used() const {
    constexpr size_t usual_name = 512;
    return functions_.size() * sizeof(Inlining) + rows_.capacity() * sizeof(Row) +
           names_.size() * usual_name;
}

} // namespace perfplug::js
