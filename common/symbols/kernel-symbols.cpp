// SPDX-License-Identifier: MIT
#include "common/symbols/kernel-symbols.h"

#include <fcntl.h>

#include <cerrno>

#include "common/base/text.h"
#include "common/symbols/running-kernel.h"
#include "common/symbols/symbol-lines.h"

namespace perfplug {
namespace {

constexpr const char* running_kallsyms = "/proc/kallsyms";
constexpr size_t likely_size = 16 << 20;

// `shift` leads from the table's addresses to the recording's.
std::optional<Symbol> find_shifted(const SymbolTable& table, uint64_t address, uint64_t shift) {
    const Symbol* symbol = table.find(address - shift);
    if (!symbol) return std::nullopt;
    return Symbol{symbol->start + shift, symbol->end + shift, symbol->name, symbol->binding};
}

Kallsyms parse_file(const std::string& path, const FileDescriptor& file,
                    std::string_view anchor_name) {
    return parse_kallsyms(read_all(file, path, largest_symbol_file, likely_size), anchor_name);
}

std::optional<uint64_t> address_of(Binary& binary, std::string_view name) {
    const ElfFile* file = binary.symtab_file();
    if (!file || name.empty()) return std::nullopt;
    for (const ElfSymbol& symbol : (*file)->symbols_in(SHT_SYMTAB))
        if (symbol.name == name) return symbol.value;
    return std::nullopt;
}

} // namespace

std::string kallsyms_tag(std::string_view module) {
    if (module.starts_with('[')) return std::string(module);
    const std::string_view file = base_name(module);
    std::string tag = fmt::format("[{}]", file.substr(0, file.rfind(".ko")));
    std::ranges::replace(tag, '-', '_');
    return tag;
}

bool is_running_kernel(const KernelIdentity& kernel) {
    if (const std::string id = running_kernel_build_id(); !id.empty() && !kernel.build_id.empty())
        return is_recorded_build_id(id, kernel.build_id);
    const std::optional<ElfFile> vdso = own_vdso();
    return kernel.release == running_kernel_release() &&
           (!vdso || mismatch(*vdso, {"", "", kernel.machine}).empty());
}

KernelSymbols::KernelSymbols(KernelIdentity kernel, const SearchOptions& options,
                             BinaryCache& binaries)
    : kernel_(std::move(kernel)), options_(options), binaries_(binaries) {}

uint64_t KernelSymbols::shift_from(std::optional<uint64_t> anchor_address) const {
    return anchor_address && kernel_.anchor_address ? kernel_.anchor_address - *anchor_address : 0;
}

std::optional<Symbol> KernelSymbols::find(uint64_t address) {
    if (options_.kallsyms.empty() && vmlinux() && vmlinux()->symtab_file())
        return find_shifted(vmlinux()->symbols(), address, vmlinux_shift_);
    return find_shifted(kallsyms().kernel, address, shift_from(kallsyms().anchor_address));
}

std::optional<Symbol> KernelSymbols::find(uint64_t address, const KernelModuleIdentity& module) {
    // Modules move by themselves, so another boot's kallsyms says nothing of them.
    if (shift_from(kallsyms().anchor_address) == 0) {
        const auto table = kallsyms().modules.find(kallsyms_tag(module.name));
        if (table != kallsyms().modules.end())
            if (auto symbol = find_shifted(table->second, address, 0)) return symbol;
    }
    Binary* object =
        binaries_.find({std::string(module.name), std::string(module.build_id), kernel_.machine});
    const Section* text = object ? object->file()->section(".text") : nullptr;
    if (!text || !text->contains(address - module.start)) return std::nullopt;
    return find_shifted(object->symbols(), address, module.start);
}

std::optional<std::pair<std::string_view, Symbol>> KernelSymbols::find_in_modules(
    uint64_t address) {
    if (options_.kallsyms.empty() || shift_from(kallsyms().anchor_address) != 0)
        return std::nullopt;
    // A module's last symbol has no known end, and may seem to reach into the next module.
    std::optional<std::pair<std::string_view, Symbol>> nearest;
    for (const auto& [tag, table] : kallsyms().modules)
        if (const Symbol* symbol = table.find(address))
            if (!nearest || symbol->start > nearest->second.start) nearest.emplace(tag, *symbol);
    return nearest;
}

Binary* KernelSymbols::vmlinux() {
    if (!vmlinux_) {
        vmlinux_ = find_vmlinux();
        if (*vmlinux_) vmlinux_shift_ = shift_from(address_of(**vmlinux_, kernel_.anchor_name));
    }
    return *vmlinux_;
}

uint64_t KernelSymbols::vmlinux_address(uint64_t address) {
    return vmlinux() ? address - vmlinux_shift_ : address;
}

Binary* KernelSymbols::find_vmlinux() {
    const WantedFile wanted{"vmlinux", kernel_.build_id, kernel_.machine};
    const FileSearch& search = binaries_.search();
    if (const std::string& given = options_.vmlinux; !given.empty()) {
        const std::string in_symfs = options_.places.in_symfs(given);
        const bool is_in_symfs = !is_regular_file(given) && is_regular_file(in_symfs);
        Binary& binary = binaries_.open(is_in_symfs ? in_symfs : given);
        const std::string problem = mismatch(binary.file(), wanted);
        if (problem.empty()) return &binary;
        search.warn(problem + "; it is not used. Pass the recorded kernel's file as --vmlinux");
        return nullptr;
    }
    if (kernel_.build_id.empty() || !options_.kallsyms.empty()) return nullptr;
    std::vector<std::string> paths = {search.cached(kernel_.build_id, "elf"), "vmlinux"};
    for (const char* pattern :
         {"/usr/lib/debug/boot/vmlinux-{}", "/usr/lib/debug/lib/modules/{}/vmlinux",
          "/usr/lib/debug/boot/vmlinux-{}.debug", "/lib/modules/{}/build/vmlinux",
          "/boot/vmlinux-{}", "/boot/vmlinux"})
        std::ranges::copy(
            options_.places.everywhere(fmt::format(fmt::runtime(pattern), kernel_.release)),
            std::back_inserter(paths));
    return binaries_.first_match(paths, wanted);
}

const Kallsyms& KernelSymbols::kallsyms() {
    if (!kallsyms_) kallsyms_ = find_kallsyms();
    return *kallsyms_;
}

bool KernelSymbols::uses_running_kallsyms() const {
    return options_.kallsyms.empty() && options_.places.symfs.empty() && is_running_kernel(kernel_);
}

// Workers go on with it, and whoever needs the symbols first does the rest.
class KernelSymbols::Reading : public std::enable_shared_from_this<Reading> {
public:
    explicit Reading(std::string anchor_name) : anchor_name_(std::move(anchor_name)) {
        text_.reserve(likely_size);
    }

    void post_steps(Workers& workers, size_t reads) {
        workers.post([self = shared_from_this(), &workers, reads] {
            if (self->step(reads)) self->post_steps(workers, reads);
        });
    }
    Kallsyms finish() {
        step(SIZE_MAX);
        return std::move(symbols_);
    }

private:
    // False if nothing is left.
    bool step(size_t reads) {
        const std::lock_guard lock(mutex_);
        if (is_done_) return false;
        if (!file_) file_ = open_regular_file(running_kallsyms);
        while (read_more(file_, running_kallsyms, text_))
            if (--reads == 0) return true;
        symbols_ = parse_kallsyms(std::move(text_), anchor_name_);
        is_done_ = true;
        return false;
    }

    std::mutex mutex_;
    FileDescriptor file_;
    std::string anchor_name_, text_;
    Kallsyms symbols_;
    bool is_done_ = false;
};

bool KernelSymbols::read_ahead(Workers& workers, bool in_steps) {
    constexpr size_t reads_in_step = 24; // of a page each, in about a millisecond
    if (!workers.any() || kallsyms_ || !options_.vmlinux.empty() || !uses_running_kallsyms())
        return false;
    reading_ = std::make_shared<Reading>(kernel_.anchor_name);
    reading_->post_steps(workers, in_steps ? reads_in_step : SIZE_MAX);
    return true;
}

Kallsyms KernelSymbols::read_kallsyms(const std::string& path, const FileDescriptor& file) {
    const FileSearch& search = binaries_.search();
    search.trace(fmt::format("kernel symbols: using {}", path));
    Kallsyms symbols = path == running_kallsyms && reading_
                           ? std::exchange(reading_, nullptr)->finish()
                           : parse_file(path, file, kernel_.anchor_name);
    if (symbols.kernel.empty() && symbols.hidden_lines)
        search.warn(
            fmt::format("{} shows every address as 0, so kernel frames stay unnamed. Read it "
                        "as root, or set kernel.kptr_restrict to 0",
                        path));
    else if (symbols.kernel.empty())
        fail("{}: holds no kernel symbols. It should be an uncompressed copy of /proc/kallsyms",
             path);
    else if (symbols.bad_lines)
        search.warn(fmt::format("{}: skipped {} not of the form \"ADDRESS TYPE name\"", path,
                                counted(symbols.bad_lines, "line")));
    return symbols;
}

// A recorder that was killed left neither a build id nor a release, but did say where the kernel
// began and ended.
std::optional<Kallsyms> KernelSymbols::running_kallsyms_by_layout() const {
    if (!kernel_.build_id.empty() || !kernel_.release.empty() || !options_.places.symfs.empty() ||
        !is_regular_file(running_kallsyms))
        return std::nullopt;
    Kallsyms symbols =
        parse_file(running_kallsyms, open_regular_file(running_kallsyms), kernel_.anchor_name);
    if (symbols.anchor_address != kernel_.anchor_address ||
        std::ranges::count(symbols.map_ends, kernel_.map_end) == 0)
        return std::nullopt;
    binaries_.search().warn(
        "the recording doesn't name its kernel; the running one lies at the very same addresses, "
        "so its symbols are used");
    return symbols;
}

Kallsyms KernelSymbols::find_kallsyms() {
    const FileSearch& search = binaries_.search();
    if (options_.kallsyms == running_kallsyms && !kernel_.build_id.empty() &&
        !is_running_kernel(kernel_)) {
        search.warn(
            "/proc/kallsyms is of another kernel than the recorded one, so kernel frames stay "
            "unnamed. Pass --kallsyms with a copy of the recorded machine's");
        return {};
    }
    if (const std::string& given = options_.kallsyms; !given.empty()) {
        // The user's own choice may be a pipe: --kallsyms <(xz -dc kallsyms.xz)
        const FileDescriptor file(open(given.c_str(), O_RDONLY | O_CLOEXEC));
        if (!file) fail("{}: {}", given, std::strerror(errno));
        return read_kallsyms(given, file);
    }
    std::vector<std::string> paths;
    if (!kernel_.kcore_folder.empty()) paths.push_back(kernel_.kcore_folder + "/kallsyms");
    if (uses_running_kallsyms()) paths.emplace_back(running_kallsyms);
    paths.push_back(search.cached(kernel_.build_id, "kallsyms"));
    for (const std::string& path : paths) {
        if (!is_regular_file(path)) continue;
        try {
            Kallsyms symbols = read_kallsyms(path, open_regular_file(path));
            if (!symbols.kernel.empty()) return symbols;
        } catch (const Error& error) {
            search.warn(error.what());
        }
    }
    if (auto symbols = running_kallsyms_by_layout()) return std::move(*symbols);
    if (!vmlinux())
        search.warn(
            "no symbols of the recorded kernel were found, so its frames stay unnamed. Pass "
            "--kallsyms with a copy of that machine's /proc/kallsyms, or --vmlinux");
    return {};
}

} // namespace perfplug
