// SPDX-License-Identifier: MIT
#include "plugins/script/frame-text.h"

#include "common/base/text.h"
#include "plugins/script/payload-text.h"

namespace perfplug {
namespace {

constexpr const char* unknown = "[unknown]";
constexpr size_t block_size = 16 << 10;

void add_name(TextBuffer& out, const char* name) {
    const std::string_view text = name ? name : unknown;
    if (std::ranges::all_of(text, is_plain_ascii)) return out.add(text);
    out.add(printable(text));
}

void add_name_and_offset(TextBuffer& out, const perfplug_symbol& symbol, uint64_t step_back) {
    add_name(out, symbol.name);
    if (!symbol.name) return;
    out.add("+0x");
    out.add_hex(symbol.offset - std::min(step_back, symbol.offset));
}

// The offset of a frame with a live name is only that name's id.
uint64_t shown_address(const perfplug_frame& frame) {
    return has_live_name(frame) ? frame.address : frame.offset;
}

} // namespace

std::string_view FrameTexts::of_place(const perfplug_frame& frame) {
    std::string_view& text = by_place_[frame.place];
    if (text.data()) return text;
    made_.clear();
    add_frame(frame);
    const std::string_view made = made_.text();
    if (blocks_.empty() || blocks_.back().size() + made.size() > blocks_.back().capacity())
        blocks_.emplace_back().reserve(std::max(made.size(), block_size));
    std::string& block = blocks_.back().append(made);
    return text = std::string_view(block).substr(block.size() - made.size());
}

void FrameTexts::add_function(const perfplug_symbol& symbol, uint64_t step_back) {
    made_.add(' ');
    if (fields_ & FIELD_SYMOFF) return add_name_and_offset(made_, symbol, step_back);
    add_name(made_, symbol.name);
}

void FrameTexts::add_module(const perfplug_frame& frame, std::string_view before) {
    if (!(fields_ & FIELD_DSO)) return;
    made_.add(before, '(');
    add_name(made_, frame.module ? frame.module->name : nullptr);
    made_.add(')');
}

// Where addr2line would know nothing at all, or has no file to read as for the vDSO, perf prints
// the file and the address in it.
void FrameTexts::add_source(const perfplug_frame& frame, const perfplug_symbol& symbol,
                            uint64_t step_back) {
    if (!(fields_ & FIELD_SRCLINE) || !frame.module) return;
    if (symbol.file)
        return made_.add(fmt::format("\n  {}:{}", printable(base_name(symbol.file)), symbol.line));
    uint64_t address = shown_address(frame);
    const bool is_file = frame.module->name[0] != '[' || frame.context == PERFPLUG_KERNEL;
    if (is_file && host_.binary(frame, address) && symbol.name) return;
    made_.add(
        fmt::format("\n  {}[{:x}]", printable(base_name(frame.module->name)), address - step_back));
}

void FrameTexts::add_chain_lines(const perfplug_frame& frame) {
    const uint64_t step_back = form_ == FrameForm::unwound && frame.role == PERFPLUG_RETURN_ADDRESS;
    const perfplug_detail detail = fields_ & FIELD_SRCLINE ? PERFPLUG_LINES : PERFPLUG_INLINES;
    const perfplug_symbol unasked{};
    for (auto* symbol = fields_ & (FIELD_SYM | FIELD_SRCLINE) ? &host_.symbol(frame.id, detail)
                                                              : &unasked;
         symbol; symbol = symbol->inlined_into) {
        made_.add('\t');
        made_.add_hex(is_marker(frame) ? 0 : shown_address(frame) - step_back, 16);
        if (fields_ & FIELD_SYM && is_marker(frame))
            made_.add(' ', symbol->name ? symbol->name : unknown);
        if (fields_ & FIELD_SYM && !is_marker(frame)) add_function(*symbol, step_back);
        if (!symbol->inlined_into) add_module(frame, " ");
        add_source(frame, *symbol, step_back);
        made_.add(symbol->inlined_into ? " (inlined)\n" : "\n");
    }
}

void FrameTexts::add_frame(const perfplug_frame& frame) {
    const auto symbol = [&](perfplug_detail detail) { return host_.symbol(frame.id, detail); };
    switch (form_) {
    case FrameForm::chain:
    case FrameForm::unwound: return add_chain_lines(frame);
    case FrameForm::branch_symbol:
        add_name_and_offset(made_, symbol(PERFPLUG_NAMES), 0);
        [[fallthrough]];
    case FrameForm::branch: return add_module(frame, "");
    case FrameForm::only_ip:
    case FrameForm::data: break;
    }
    if (fields_ & FIELD_SYM) add_function(symbol(PERFPLUG_NAMES), 0);
    add_module(frame, " ");
    if (form_ == FrameForm::only_ip && fields_ & FIELD_SRCLINE)
        add_source(frame, symbol(PERFPLUG_LINES), 0);
}

} // namespace perfplug
