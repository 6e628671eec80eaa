// SPDX-License-Identifier: MIT
#include "common/repaired-file/sampled-code.h"

#include <set>

namespace perfplug {
namespace {

class CodeNamer {
public:
    explicit CodeNamer(CodeNames& names) : names_(names) {}

    CodeNames::Place place_of(const Host& host, const perfplug_module& module, uint64_t offset,
                              uint8_t role) {
        const FrameId frame = host.frame_in(module, offset, role);
        const perfplug_symbol& outermost = host.symbol(frame, PERFPLUG_NAMES);
        return {offset, role, function_number(&host.symbol(frame, PERFPLUG_AS_GIVEN)),
                outermost.name ? outermost.offset : outermost.start};
    }

private:
    uint32_t text_number(const char* text) {
        if (!text) return 0;
        const auto [entry, is_new] = texts_.try_emplace(text, names_.texts.size() + 1);
        if (is_new) names_.texts.emplace_back(text);
        return entry->second;
    }

    uint32_t function_number(const perfplug_symbol* symbol) {
        if (!symbol || !(symbol->name || symbol->file || symbol->inlined_into)) return 0;
        const uint32_t outer = function_number(symbol->inlined_into);
        const CodeNames::Function function{
            text_number(symbol->linkage_name ? symbol->linkage_name : symbol->name),
            text_number(symbol->file), symbol->line, outer};
        const auto [entry, is_new] = functions_.try_emplace(
            {function.name, function.file, function.line, outer}, names_.functions.size() + 1);
        if (is_new) names_.functions.push_back(function);
        return entry->second;
    }

    CodeNames& names_;
    HashMap<std::string_view, uint32_t> texts_; // the host's, which last
    HashMap<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, uint32_t> functions_;
};

} // namespace

void SampledCode::add(const perfplug_frame& frame) {
    if (frame.module && frame.module->kind <= PERFPLUG_MODULE_KERNEL_MODULE &&
        frame.context <= PERFPLUG_KERNEL)
        places_[frame.module].insert({frame.offset, frame.role});
}

CodeNames SampledCode::name(const Host& host) const {
    struct File {
        std::vector<const perfplug_module*> modules;
        std::set<std::pair<uint64_t, uint8_t>> places;
    };
    std::map<std::pair<std::string, std::string>, File> files;
    for (const auto& [module, places] : places_) {
        File& file = files[{module->recorded_path, module->build_id}];
        file.modules.push_back(module);
        file.places.insert(places.begin(), places.end());
    }
    CodeNames names;
    CodeNamer namer(names);
    for (const auto& [identity, file] : files) {
        // Only a build id shows that two files at one path are the same. A kernel module may have
        // been loaded twice.
        const perfplug_module& module = *std::ranges::min(file.modules, {}, &perfplug_module::id);
        if (file.modules.size() > 1 &&
            (identity.second.empty() || module.kind != PERFPLUG_MODULE_USER))
            continue;
        std::vector<CodeNames::Place> places;
        for (const auto& [offset, role] : file.places)
            if (const auto place = namer.place_of(host, module, offset, role);
                place.function || place.position)
                places.push_back(place);
        if (!places.empty()) names.modules[identity] = std::move(places);
    }
    return names;
}

} // namespace perfplug
