// SPDX-License-Identifier: MIT
#include "host/process/link-maps.h"

#include <absl/cleanup/cleanup.h>

#include "common/base/sorted.h"

namespace perfplug {
namespace {

// Each name's hash, and whether it is defined here. A file may also import what it defines.
std::vector<std::pair<size_t, bool>> dynamic_names(const ElfView& elf) {
    std::vector<std::pair<size_t, bool>> names;
    for (const ElfSymbol& symbol : elf.symbols_in(SHT_DYNSYM))
        if (const bool is_defined = symbol.section != SHN_UNDEF;
            is_defined ? symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC
                       : !symbol.name.empty())
            names.emplace_back(Links::hash_of(symbol.name), is_defined);
    std::ranges::sort(names, std::greater());
    drop_repeats(names, &std::pair<size_t, bool>::first);
    return names;
}

} // namespace

class LinkMaps::OfSpace final : public LinkMap {
public:
    OfSpace(LinkMaps& all, const AddressSpace& space)
        : all_(all), mapped_(space.mappings_of_file()), program_(space.program()) {}

    std::optional<Files> exporting(std::string_view name) const override {
        return mentioning(name, true);
    }
    std::optional<Files> importing(std::string_view name) const override {
        return mentioning(name, false);
    }

    const BinaryIndex* program() const override { return program_ ? open(program_->id) : nullptr; }

    void for_each(absl::FunctionRef<bool(const BinaryIndex&)> visit) const override {
        for (auto module = mapped_.key_from(0); module; module = mapped_.key_from(*module + 1))
            if (const BinaryIndex* index = has(*module) ? open(*module) : nullptr;
                index && !visit(*index))
                return;
    }

    bool is_complete() const override {
        return is_complete_.get([&] {
            const Lock lock = all_.complete_table();
            return std::ranges::none_of(all_.absent_,
                                        [&](const File* file) { return has(file->module); });
        });
    }

private:
    bool has(uint32_t module) const {
        const uint32_t* mappings = mapped_.find(module);
        return mappings && *mappings;
    }

    const BinaryIndex* open(uint32_t module) const {
        Lock lock(all_.mutex_);
        const auto file = all_.files_.find(module);
        if (file == all_.files_.end()) return nullptr;
        lock.unlock();
        return all_.index_of(file->second);
    }

    std::optional<Files> mentioning(std::string_view name, bool must_define) const {
        std::vector<uint32_t> modules;
        {
            const Lock lock = all_.complete_table();
            for (const bool is_defined : {true, false}) {
                const auto found = all_.by_name_.find({Links::hash_of(name), is_defined});
                if (found == all_.by_name_.end() || (must_define && !is_defined)) continue;
                for (const uint32_t module : found->second) {
                    if (has(module)) modules.push_back(module);
                    if (modules.size() > most_files) return std::nullopt;
                }
            }
        }
        std::ranges::sort(modules);
        Files files;
        for (const uint32_t module : modules)
            if (const BinaryIndex* index = open(module)) files.push_back(index);
        return files;
    }

    LinkMaps& all_;
    const SharedMap<uint32_t> mapped_;
    const Module* program_;
    MemoFlag is_complete_;
};

LinkMaps::LinkMaps(BinaryCache& binaries) : binaries_(binaries) {}
LinkMaps::~LinkMaps() = default;

const LinkMap& LinkMaps::of(const AddressSpace& space,
                            absl::FunctionRef<WantedFile(Module&)> describe) {
    std::unique_ptr<OfSpace>& known = by_files_key_[space.files_key()];
    if (known) return *known;
    const Lock lock(mutex_);
    for (const LoadedFile* loaded = space.loaded_files(); loaded && listed_.insert(loaded).second;
         loaded = loaded->earlier) {
        Module& module = *loaded->module;
        const auto [entry, is_new] = files_.try_emplace(module.id);
        if (!is_new) continue;
        File& file = entry->second;
        file.module = module.id;
        file.wanted = describe(module);
        file.open = module.binary.value_or(nullptr);
        unread_.push_back(&file);
    }
    return *(known = std::make_unique<OfSpace>(*this, space));
}

void LinkMaps::clear() {
    by_files_key_.clear();
    listed_.clear();
    files_.clear();
    unread_.clear();
    absent_.clear();
    by_name_.clear();
}

const BinaryIndex* LinkMaps::index_of(const File& file) {
    return file.index.get([&] {
        const Binary* binary = file.open ? file.open : binaries_.find(file.wanted);
        return binary ? binary->index() : nullptr;
    });
}

// Nothing if the file is absent.
std::optional<std::vector<std::pair<size_t, bool>>> LinkMaps::names_in(const File& file) {
    // The whole search tries more places, says what is wrong, and keeps the file open.
    if (!file.open && !binaries_.found_before(file.wanted))
        if (const auto in_place = binaries_.search().find_in_place(file.wanted))
            return dynamic_names(in_place->view());
    const BinaryIndex* index = index_of(file);
    return index ? std::optional(dynamic_names(index->elf())) : std::nullopt;
}

LinkMaps::Lock LinkMaps::complete_table() {
    Lock lock(mutex_);
    for (;;) {
        has_read_.wait(lock, [&] { return !unread_.empty() || being_read_ == 0; });
        if (unread_.empty()) return lock;
        const File& file = *unread_.front();
        unread_.pop_front();
        ++being_read_;
        // If that fails, whoever asks next must not find the table complete.
        const absl::Cleanup when_read = [&] {
            if (!lock) {
                lock.lock();
                unread_.push_back(&file);
            }
            --being_read_;
            has_read_.notify_all();
        };
        lock.unlock();
        const auto names = names_in(file);
        lock.lock();
        if (!names) {
            absent_.push_back(&file);
            continue;
        }
        if (names->size() > by_name_.size()) by_name_.reserve(by_name_.size() + names->size());
        for (const auto& name : *names) by_name_[name].push_back(file.module);
    }
}

} // namespace perfplug
