// SPDX-License-Identifier: MIT
#include "common/symbols/binary-cache.h"

#include "common/base/file.h"
#include "common/symbols/running-kernel.h"

namespace perfplug {
namespace {

auto key_of(const WantedFile& wanted) {
    return std::tie(wanted.name, wanted.build_id, wanted.machine, wanted.stamp.inode,
                    wanted.stamp.generation);
}

} // namespace

Binary* BinaryCache::find(const WantedFile& wanted) {
    const std::lock_guard lock(mutex_);
    if (const auto known = found_.find(key_of(wanted)); known != found_.end()) return known->second;
    Binary* binary = look_for(wanted);
    const std::lock_guard found_lock(found_mutex_);
    return found_[key_of(wanted)] = binary;
}

Binary* BinaryCache::found_before(const WantedFile& wanted) const {
    const std::lock_guard lock(found_mutex_);
    const auto known = found_.find(key_of(wanted));
    return known == found_.end() ? nullptr : known->second;
}

Binary* BinaryCache::look_for(const WantedFile& wanted) {
    if (wanted.build_id.empty() && !is_path(wanted.name)) return nullptr;
    std::optional<ElfFile> found =
        is_path(wanted.name) ? search_.find_in_place(wanted) : std::nullopt;
    if (!found && wanted.build_id.empty() && is_data_file(search_.locate(wanted))) {
        search_.trace(fmt::format("{}: not an ELF file", wanted.name));
        return nullptr;
    }
    try {
        if (wanted.name.starts_with("[vdso")) found = own_vdso();
        ElfFile file = found && mismatch(*found, wanted).empty() ? std::move(*found)
                                                                 : search_.find_code(wanted);
        // Containers have copies of one file, each with its own inode.
        const std::string id = file->build_id();
        if (id.empty()) return &add(std::move(file), wanted.name);
        Binary*& same = by_build_id_[{id, wanted.name}];
        return same ? same : same = &add(std::move(file), wanted.name);
    } catch (const Error& error) {
        wanted.is_spare ? search_.trace(error.what()) : report_absence(error);
        return nullptr;
    }
}

void BinaryCache::report_absence(const Error& error) {
    search_.warn_of_file(
        fmt::format("{}; its frames stay unnamed and unchecked{}", error.what(),
                    search_.has_warned_of_file()
                        ? ""
                        : ". Pass --search-path with the folder of a good copy, --symfs with a "
                          "copy of the recorded machine's files, or unpack its `perf archive` in "
                          "~/.debug"));
}

BinaryCache::OpenArchive* BinaryCache::find_archive(const WantedFile& wanted) {
    const std::lock_guard lock(mutex_);
    if (!wanted.build_id.empty() || !is_path(wanted.name)) return nullptr;
    const std::string path = search_.locate(wanted);
    const auto [entry, is_new] = archives_.try_emplace(path);
    try {
        if (is_new && is_data_file(path)) {
            const auto image = std::make_shared<FileImage>(open_regular_file(path), path);
            entry->second.emplace(OpenArchive{Archive(image, path), wanted, path});
        }
    } catch (const Error& error) {
        search_.trace(error.what());
    }
    return entry->second ? &*entry->second : nullptr;
}

Binary* BinaryCache::member_at(OpenArchive& archive, uint64_t offset) {
    const std::lock_guard lock(mutex_);
    const Archive::Member* member = archive.index.member_at(offset);
    if (!member) return nullptr;
    const auto [entry, is_new] = archive.by_start.try_emplace(member->start);
    if (!is_new) return entry->second;
    try {
        ElfFile file = archive.index.open(*member);
        if (const std::string problem = mismatch(file, archive.wanted); !problem.empty())
            throw Error(problem);
        search_.check_unchanged(archive.path, archive.wanted);
        search_.watch(file.whole_file(), archive.path);
        entry->second = &add(std::move(file), archive.wanted.name + "!/" + member->name);
    } catch (const Error& error) {
        report_absence(error);
    }
    return entry->second;
}

Binary& BinaryCache::open(const std::string& path) {
    const std::lock_guard lock(mutex_);
    Binary*& binary = opened_[path];
    if (!binary) {
        ElfFile file = search_.open(path);
        binary = &add(std::move(file), real_path(path).value_or(path));
    }
    return *binary;
}

Binary* BinaryCache::first_match(const std::vector<std::string>& paths, const WantedFile& wanted) {
    const std::lock_guard lock(mutex_);
    std::optional<ElfFile> file = search_.first_match(paths, wanted);
    return file ? &add(std::move(*file), wanted.name) : nullptr;
}

Binary& BinaryCache::at(uint32_t id) {
    const std::lock_guard lock(mutex_);
    return binaries_.at(id);
}

void BinaryCache::offer(const std::string& build_id, const std::string& path) {
    const std::lock_guard lock(mutex_);
    search_.offer(build_id, path);
}

Binary& BinaryCache::add(ElfFile file, const std::string& name) {
    const uint32_t id = next_id_++;
    return binaries_.try_emplace(id, id, std::move(file), name, search_).first->second;
}

uint64_t BinaryCache::close_all_but(const HashSet<const Binary*>& kept) {
    const std::scoped_lock lock(mutex_, found_mutex_);
    HashSet<const Binary*> closed;
    for (const auto& [key, binary] : found_)
        if (binary && !kept.contains(binary)) closed.insert(binary);
    const auto is_closed = [&](const auto& entry) { return closed.contains(entry.second); };
    std::erase_if(found_, is_closed);
    std::erase_if(by_build_id_, is_closed);
    uint64_t charged = 0;
    for (const Binary* binary : closed) {
        charged += binary->charged();
        binaries_.erase(binary->id());
    }
    return charged;
}

void BinaryCache::warn_of_changes() const {
    const std::lock_guard lock(mutex_);
    for (const std::string& path : search_.changed_files())
        search_.warn(
            fmt::format("{} was cut short or written to while it was read, so its frames may be "
                        "unnamed or wrong; run again once it is whole",
                        path));
}

void BinaryCache::trace_what_was_given_up() const {
    const std::lock_guard lock(mutex_);
    for (size_t what = 0; what < std::size(given_up_words); ++what) {
        uint64_t times = 0, files = 0, most = 0;
        std::string worst;
        for (const auto& [id, binary] : binaries_) {
            const uint64_t here =
                binary.index() ? binary.index()->times_given_up(GivenUp(what)) : 0;
            times += here;
            files += here > 0;
            if (here > most || (here == most && binary.file().path() < worst))
                worst = binary.file().path();
            most = std::max(most, here);
        }
        if (times)
            search_.trace(fmt::format("gave up: {} {}: {}, {}in {}", given_up_words[what].name,
                                      times, given_up_words[what].why,
                                      files > 1 ? "most often " : "", worst));
    }
}

} // namespace perfplug
