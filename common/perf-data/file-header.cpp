// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <bitset>
#include <climits>

#include "common/base/handle.h"
#include "common/base/text.h"
#include "common/perf-data/header-builder.h"

namespace perfplug {
namespace {

using namespace std::string_view_literals;

constexpr size_t featureless_header_size = 72;
constexpr size_t max_attr_size = 4096;
constexpr size_t max_data_files = 4096;

struct ForeignKind {
    std::string_view magic, what;
};
constexpr std::array<ForeignKind, 8> foreign_kinds = {{
    {"\177ELF", "an ELF binary; give -i the file that `perf record` wrote"},
    {"\x1f\x8b", "compressed with gzip; unpack it first"},
    {"\xfd\x37zXZ", "compressed with xz; unpack it first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    {"BZh", "compressed with bzip2; unpack it first"},
    {"PK\x03\x04", "a zip archive; unpack it first"},
    {"\x17\x08\x44tracing", "trace-cmd's data; read it with `trace-cmd report`"},
    {"\0\0\0\0\0\0\0\0"sv, "blank: perf was stopped before it wrote a header; record again"},
}};

[[noreturn]] void refuse_foreign(const RecordingInput& input, Bytes start) {
    std::string_view what = "of some other kind; give -i the file that `perf record` wrote";
    if (std::ranges::all_of(start, [](uint8_t c) { return c >= ' ' || std::isspace(c); }))
        what = "text; give -i the file that `perf record` wrote, not what perf printed";
    for (const ForeignKind& kind : foreign_kinds)
        if (text_of(start).starts_with(kind.magic)) what = kind.what;
    fail("{}: not a perf recording, but {}", input.name(), what);
}

[[noreturn]] void refuse_header(const RecordingInput& input) {
    fail("{}: its header is cut off or damaged, so no sample can be read; copy or record it again",
         input.name());
}

// Reads the magic, and gives the size of the header. The first format had one magic for both
// byte orders, so the size has to tell them apart.
uint64_t read_start(RecordingInput& input, Header& header) {
    std::array<uint8_t, pipe_header_size> buffer{};
    size_t size = 0;
    while (const size_t count = input.read(std::span(buffer).subspan(size))) size += count;
    if (size == 0 && input.was_interrupted()) fail("{}: interrupted", input.name());
    if (size == 0) fail("{}: is empty; did `perf record` fail?", input.name());

    const Bytes start(buffer.data(), size);
    const std::string_view magic = text_of(start).substr(0, word_size);
    if (std::ranges::none_of(std::array{"PERFILE2"sv, "2ELIFREP"sv, "PERFFILE"sv},
                             [&](std::string_view known) { return known.starts_with(magic); }))
        refuse_foreign(input, start);
    if (size < buffer.size()) refuse_header(input);
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        const auto header_size = load<uint64_t>(&buffer[word_size], order);
        header.order = order;
        header.is_pipe = header_size == pipe_header_size;
        if (header.is_pipe) return header_size;
        if (header_size != file_header_size && header_size != featureless_header_size) continue;
        if (!input.is_seekable()) input.make_seekable(start);
        return header_size;
    }
    refuse_header(input);
}

struct FileSection {
    explicit FileSection(Cursor& cursor) : offset(cursor.u64()), size(cursor.u64()) {}
    uint64_t offset, size;
};

// Each entry is an attr and the section that holds its ids.
void read_events(const RecordingInput& input, uint64_t entry_size, FileSection table,
                 std::endian order, HeaderBuilder& builder) {
    if (entry_size < PERF_ATTR_SIZE_VER0 + section_size || entry_size > max_attr_size ||
        table.size < entry_size)
        throw OutOfBounds();
    for (uint64_t index = 0; index < table.size / entry_size; ++index) {
        const auto entry = input.read_at(table.offset + index * entry_size, entry_size);
        Cursor cursor(entry, order);
        const Bytes attr = cursor.take(entry_size - section_size);
        const FileSection ids(cursor);
        if (ids.size > HeaderBuilder::max_id_count * word_size) throw OutOfBounds();
        builder.add_event(attr, input.read_at(ids.size ? ids.offset : 0, ids.size));
    }
}

using FeatureSet = std::bitset<feature_bit_count>;

template <class Long>
FeatureSet decode_bitmap(Bytes bitmap, std::endian order) {
    FeatureSet features;
    for (Cursor cursor(bitmap, order); !cursor.at_end();) {
        const size_t first = cursor.position() * CHAR_BIT;
        features |= FeatureSet(cursor.read<Long>()) << first;
    }
    return features.reset(0);
}

// The bitmap is made of the recorder's longs. Their size shows in the host name's bit.
FeatureSet decode_feature_set(Bytes bitmap, std::endian order) {
    const FeatureSet wide = decode_bitmap<uint64_t>(bitmap, order);
    const FeatureSet narrow = decode_bitmap<uint32_t>(bitmap, order);
    return !wide[FEATURE_HOSTNAME] && narrow[FEATURE_HOSTNAME] ? narrow : wide;
}

// The data is followed by a table with a section for each feature.
void read_features(const RecordingInput& input, const FeatureSet& features, uint64_t table,
                   std::endian order, HeaderBuilder& builder, Problems& problems) {
    size_t cut_off = 0;
    for (uint32_t number = 0; number < feature_bit_count; ++number) {
        if (!features[number]) continue;
        try {
            const auto entry =
                input.read_at(std::exchange(table, table + section_size), section_size);
            Cursor cursor(entry, order);
            if (const FileSection section(cursor); builder.has_room_for_feature(section.size))
                builder.add_feature(number, input.read_at(section.offset, section.size));
            else
                builder.note_unusable_feature(number);
        } catch (const OutOfBounds&) {
            ++cut_off;
        }
    }
    if (cut_off)
        problems.add_damage(fmt::format("the file is cut off after its records, and lacks {}",
                                        counted(cut_off, "header section")));
}

FeatureSet read_file_header(RecordingInput& input, uint64_t size, Header& header,
                            HeaderBuilder& builder, Problems& problems) {
    const std::vector<uint8_t> bytes = input.read_at(0, size);
    Cursor cursor(Bytes(bytes).subspan(pipe_header_size), header.order);
    const uint64_t entry_size = cursor.u64();
    const FileSection events(cursor), data(cursor);
    cursor.skip(section_size); // event types, long out of use
    const FeatureSet features = decode_feature_set(cursor.rest(), header.order);
    read_events(input, entry_size, events, header.order, builder);
    if (data.offset < size) throw OutOfBounds();

    const uint64_t present = input.file_size() - std::min(input.file_size(), data.offset);
    const bool is_whole = data.size > 0 && data.size <= present;
    input.select(data.offset, is_whole ? data.offset + data.size : input.file_size());
    problems.ends_early = data.size == 0;
    problems.cut_bytes = data.size - std::min(data.size, present);
    if (is_whole)
        read_features(input, features, input.end(), header.order, builder, problems);
    else if (data.size == 0)
        problems.add_damage(
            "`perf record` was killed, or is still running: the build ids and the other header "
            "sections are missing");
    else
        problems.add_damage(
            fmt::format("the file is cut off after {} of {} bytes of records; the rest, the build "
                        "ids and the other header sections are missing",
                        present, data.size));
    return features;
}

// `perf record --threads` writes data.0, data.1 and so on.
void open_data_files(const std::string& folder, const StopRequests& stop,
                     std::vector<RecordingInput>& inputs) {
    constexpr std::string_view prefix = "data.";
    const Handle<DIR, closedir> listing(opendir(folder.c_str()));
    if (!listing) fail("{}: {}", folder, std::strerror(errno));
    std::map<uint32_t, std::string> paths;
    while (const dirent* entry = readdir(listing.get())) {
        const std::string_view name = entry->d_name;
        if (!name.starts_with(prefix)) continue;
        const auto number = parse_number<uint32_t>(name.substr(prefix.size()));
        const std::string path = fmt::format("{}/{}", folder, name);
        if (number && is_regular_file(path)) paths[*number] = path;
        if (paths.size() > max_data_files)
            fail("{}: has more than the limit of {} data files", folder, max_data_files);
    }
    if (paths.empty()) fail("{}: the data.N files of this --threads recording are missing", folder);
    for (const auto& [number, path] : paths)
        if (RecordingInput input(path, stop); input.file_size() > 0)
            inputs.push_back(std::move(input));
}

// Version 0 is a folder with one file of records. A killed recorder leaves the version unsaid.
bool has_data_files(const Header& header) {
    const auto section = header.features.find(FEATURE_DIR_FORMAT);
    if (section == header.features.end()) return true;
    const uint64_t version = Cursor(section->second, header.order).u64();
    if (version > 1)
        fail("{}: its folder format, version {}, is newer than this perfplug", header.path,
             version);
    return version == 1;
}

std::string folder_of(const std::string& path) {
    const size_t slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

} // namespace

std::vector<RecordingInput> open_pipe(int descriptor, Header& header, const StopRequests& stop) {
    std::vector<RecordingInput> inputs;
    inputs.emplace_back(header.path, FileDescriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)), stop);
    read_start(inputs.front(), header);
    if (!header.is_pipe) fail("{}: not in the format of `perf record -o -`", header.path);
    return inputs;
}

std::vector<RecordingInput> open_recording(Header& header, HeaderBuilder& builder,
                                           Problems& problems, const StopRequests& stop) {
    const std::string& path = header.path;
    const bool names_folder = path != "-" && is_folder(path);
    if (names_folder && !is_regular_file(path + "/data"))
        fail("{}: a folder, but no recording: it has neither data nor perf.data", path);
    if (names_folder && is_folder(path + "/kcore_dir")) header.kcore_folder = path + "/kcore_dir";

    std::vector<RecordingInput> inputs;
    inputs.emplace_back(names_folder ? path + "/data" : path, stop);
    const uint64_t size = read_start(inputs.front(), header);
    if (header.is_pipe) return inputs;
    try {
        const FeatureSet features =
            read_file_header(inputs.front(), size, header, builder, problems);
        if (!features[FEATURE_DIR_FORMAT] || !has_data_files(header)) return inputs;
    } catch (const OutOfBounds&) {
        refuse_header(inputs.front());
    }
    if (path == "-") fail("standard input: is part of a --threads recording; give -i its folder");
    open_data_files(names_folder ? path : folder_of(path), stop, inputs);
    return inputs;
}

} // namespace perfplug
