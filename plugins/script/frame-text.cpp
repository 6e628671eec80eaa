// SPDX-License-Identifier: MIT
#include "plugins/script/frame-text.h"

#include "common/base/text.h"
#include "plugins/script/text-buffer.h"

namespace perfplug {
namespace {

constexpr const char* unknown = "[unknown]";
constexpr size_t block_size = 16 << 10;

std::string name_of(const perfplug_symbol& symbol) {
    return symbol.name ? printable(symbol.name) : unknown;
}

std::string name_and_offset(const perfplug_symbol& symbol, uint64_t step_back) {
    if (!symbol.name) return unknown;
    return fmt::format("{}+0x{:x}", name_of(symbol),
                       symbol.offset - std::min(step_back, symbol.offset));
}

// The offset of a frame with a live name is only that name's id.
uint64_t shown_address(const perfplug_frame& frame) {
    return has_live_name(frame) ? frame.address : frame.offset;
}

} // namespace

std::string_view FrameTexts::of_place(const perfplug_frame& frame) {
    std::string_view& text = by_place_[frame.place];
    if (text.data()) return text;
    const std::string made = format(frame);
    if (blocks_.empty() ||
        blocks_.back().size() + made.size() + TextBuffer::slack > blocks_.back().capacity())
        blocks_.emplace_back().reserve(std::max(made.size(), block_size) + TextBuffer::slack);
    std::string& block = blocks_.back().append(made);
    return text = std::string_view(block).substr(block.size() - made.size());
}

std::string FrameTexts::function_text(const perfplug_symbol& symbol, uint64_t step_back) const {
    return ' ' + (fields_ & FIELD_SYMOFF ? name_and_offset(symbol, step_back) : name_of(symbol));
}

std::string FrameTexts::module_text(const perfplug_frame& frame, std::string_view before) const {
    if (!(fields_ & FIELD_DSO)) return "";
    return fmt::format("{}({})", before, frame.module ? printable(frame.module->name) : unknown);
}

// Where addr2line would know nothing at all, or has no file to read as for the vDSO, perf prints
// the file and the address in it.
std::string FrameTexts::source_text(const perfplug_frame& frame, const perfplug_symbol& symbol,
                                    uint64_t step_back) const {
    if (!(fields_ & FIELD_SRCLINE) || !frame.module) return "";
    if (symbol.file)
        return fmt::format("\n  {}:{}", printable(base_name(symbol.file)), symbol.line);
    uint64_t address = shown_address(frame);
    const bool is_file = frame.module->name[0] != '[' || frame.context == PERFPLUG_KERNEL;
    if (is_file && host_.binary(frame, address) && symbol.name) return "";
    return fmt::format("\n  {}[{:x}]", printable(base_name(frame.module->name)),
                       address - step_back);
}

std::string FrameTexts::chain_lines(const perfplug_frame& frame) const {
    if (is_marker(frame)) {
        const std::string name =
            fields_ & FIELD_SYM ? ' ' + name_of(host_.symbol(frame.id, PERFPLUG_NAMES)) : "";
        return fmt::format("\t{:16x}{}{}\n", 0, name, module_text(frame, " "));
    }
    const uint64_t step_back = form_ == FrameForm::unwound && frame.role == PERFPLUG_RETURN_ADDRESS;
    const std::string address = fmt::format("\t{:16x}", shown_address(frame) - step_back);
    if (!(fields_ & (FIELD_SYM | FIELD_SRCLINE))) return address + module_text(frame, " ") + '\n';

    std::string text;
    const perfplug_detail detail = fields_ & FIELD_SRCLINE ? PERFPLUG_LINES : PERFPLUG_INLINES;
    for (auto* symbol = &host_.symbol(frame.id, detail); symbol; symbol = symbol->inlined_into) {
        text += address;
        if (fields_ & FIELD_SYM) text += function_text(*symbol, step_back);
        if (!symbol->inlined_into) text += module_text(frame, " ");
        text += source_text(frame, *symbol, step_back);
        text += symbol->inlined_into ? " (inlined)\n" : "\n";
    }
    return text;
}

std::string FrameTexts::format(const perfplug_frame& frame) const {
    const auto symbol = [&](perfplug_detail detail) { return host_.symbol(frame.id, detail); };
    switch (form_) {
    case FrameForm::chain:
    case FrameForm::unwound: return chain_lines(frame);
    case FrameForm::branch: return module_text(frame, "");
    case FrameForm::branch_symbol:
        return name_and_offset(symbol(PERFPLUG_NAMES), 0) + module_text(frame, "");
    case FrameForm::only_ip:
    case FrameForm::data: break;
    }
    std::string text = fields_ & FIELD_SYM ? function_text(symbol(PERFPLUG_NAMES), 0) : "";
    text += module_text(frame, " ");
    if (form_ == FrameForm::only_ip && fields_ & FIELD_SRCLINE)
        text += source_text(frame, symbol(PERFPLUG_LINES), 0);
    return text;
}

} // namespace perfplug
