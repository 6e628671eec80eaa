// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/ruby-iseq.h"

namespace perfplug::cruby {
namespace {

// A string, or the path as it was given and then the real one, which an eval lacks.
std::string file_of(const Objects& objects, uint64_t path) {
    const Object paths = objects.object(path);
    if (paths.is(Type::string)) return objects.text(paths);
    const Object real = objects.object(objects.element(paths, 1));
    return objects.text(real.is(Type::string) ? real : objects.object(objects.element(paths, 0)));
}

// How many entries start at or before a position. The index (succ_index_table) has that outright
// for the first positions, nine to a word. For the others it has a bit each, in blocks.
uint32_t entries_up_to(const ProcessMemory& memory, uint64_t index, uint64_t position) {
    constexpr uint64_t outright = 54, in_word = 9, in_block = 512;
    struct Block {
        uint32_t before;
        uint64_t before_words; // nine bits for each word but the first
        std::array<uint64_t, in_block / 64> bits;
    };
    if (position < outright)
        return memory.word(index + position / in_word * 8) >> (position % in_word * 7) & 0x7f;
    position -= outright;
    const auto block =
        memory.read<Block>(index + outright / in_word * 8 + position / in_block * sizeof(Block));
    const uint64_t word = position % in_block / 64;
    return block.before + (word ? block.before_words >> ((word - 1) * 9) & 0x1ff : 0) +
           std::popcount(block.bits[word] << (63 - position % 64));
}

} // namespace

Iseq::Body Iseq::Body::of(const Objects& objects, uint64_t iseq) {
    const Layout& layout = objects.layout;
    const std::vector<uint8_t> bytes =
        objects.memory.bytes(objects.object(iseq, Type::iseq).at(iseq_body::in_iseq),
                             layout.local_iseq + sizeof(uint64_t));
    const auto at = [&](uint32_t offset) { return Cursor(bytes, std::endian::native, offset); };
    return {.type = at(iseq_body::type).u32(),
            .words = at(iseq_body::size).u32(),
            .line_count = at(layout.line_entries + 16).u32(),
            .instructions = at(iseq_body::instructions).u64(),
            .path = at(iseq_body::path).u64(),
            .base_label = at(iseq_body::base_label).u64(),
            .label = at(iseq_body::label).u64(),
            .line_entries = at(layout.line_entries).u64(),
            .line_index = at(layout.line_entries + 24).u64(),
            .local_iseq = at(layout.local_iseq).u64()};
}

Iseq::Iseq(const Objects& objects, const Body& body)
    : body_(body),
      file_(file_of(objects, body.path)),
      label_(objects.text(body.label)),
      base_label_size_(label_.size()) {
    if (body.base_label == body.label) return;
    const std::string base_label = objects.text(body.base_label);
    if (label_.ends_with(base_label)) base_label_size_ = base_label.size();
}

std::string Iseq::name(std::string_view prefix) const {
    return std::string(label_).insert(label_.size() - base_label_size_, prefix);
}

uint32_t Iseq::line_at(const Objects& objects, uint64_t pc) const {
    constexpr uint64_t entry_size = 12; // the line, a node's id and events
    const uint64_t position =
        std::max<uint64_t>((pc - body_.instructions) / sizeof(uint64_t), 1) - 1;
    const uint32_t count =
        body_.line_count > 1 ? entries_up_to(objects.memory, body_.line_index, position) : 1;
    verify(count > 0 && count <= body_.line_count, "an instruction has a line");
    return std::max(objects.memory.read<int32_t>(body_.line_entries + (count - 1) * entry_size), 0);
}

} // namespace perfplug::cruby
