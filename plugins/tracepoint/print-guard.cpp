// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/print-guard.h"

#include "common/base/text.h"
#include "plugins/tracepoint/payload.h"

namespace perfplug::tracepoint {
namespace {

constexpr size_t max_nesting = 500, max_operands = 500;
constexpr size_t max_width_digits = 4;
constexpr std::string_view digits = "0123456789", modifiers = "0123456789#.-*hlLzZ";
// Those that take one argument in every version of libtraceevent.
constexpr std::string_view known_conversions = "diopsuxX";

bool has_huge_width(std::string_view specification) {
    size_t run = 0;
    for (const char letter : specification) {
        run = digits.find(letter) == std::string_view::npos ? 0 : run + 1;
        if (run > max_width_digits) return true;
    }
    return false;
}

} // namespace

PrintGuard::PrintGuard(tep_event& event) : event_(&event) {
    // libtraceevent then lists the fields, and needs no more than Payload ensures.
    if (event.flags & TEP_EVENT_FL_FAILED) {
        is_sound_ = true;
        return;
    }
    // trace_printk() takes its format from the payload; perf can't record it.
    if ((event.flags & TEP_EVENT_FL_ISBPRINT) || !event.print_fmt.format) return;
    for (tep_print_arg* argument = event.print_fmt.args; argument; argument = argument->next)
        if (!scan(argument)) return;
    is_sound_ = scan_format(event.print_fmt.format, event.print_fmt.args);
}

bool PrintGuard::allows(const Evaluate& evaluate) const {
    const auto is_taken = [&](const Branch& branch) {
        return (evaluate(*branch.condition) != 0) == branch.is_taken;
    };
    return is_sound_ && std::ranges::all_of(operands_, [&](const Operand& operand) {
               return !std::ranges::all_of(operand.path, is_taken) ||
                      suits(evaluate(*operand.value), operand.use);
           });
}

bool PrintGuard::suits(uint64_t value, Use use) {
    return use == Use::divisor ? value != 0 : value <= Payload::max_count;
}

// Finds the widths that come from arguments, as in %.*s.
bool PrintGuard::scan_format(std::string_view format, tep_print_arg* argument) {
    bool is_in_step = true;
    for (size_t at = 0; at < format.size(); ++at) {
        if (format[at] == '\\') {
            ++at;
            continue;
        }
        if (format[at] != '%') continue;
        const size_t end = format.find_first_not_of(modifiers, at + 1);
        if (end == std::string_view::npos) return false;
        const std::string_view specification = format.substr(at, end - at);
        at = end;
        const auto stars = std::ranges::count(specification, '*');
        if (stars > 1 || has_huge_width(specification)) return false;
        if (stars == 1) {
            if (!is_in_step || !scan_operand(argument, Use::count)) return false;
            argument = argument->next;
        }
        if (format[end] == '%') continue;
        if (known_conversions.find(format[end]) == std::string_view::npos) is_in_step = false;
        if (argument) argument = argument->next;
    }
    return true;
}

bool PrintGuard::scan(tep_print_arg* node) {
    if (!node || depth_ == max_nesting) return false;
    ++depth_;
    const bool is_sound = scan_node(*node);
    --depth_;
    return is_sound;
}

bool PrintGuard::scan_node(const tep_print_arg& node) {
    const auto are_whole = [](const tep_print_flag_sym* entry) {
        while (entry && entry->value && entry->str) entry = entry->next;
        return entry == nullptr;
    };
    switch (node.type) {
    case TEP_PRINT_NULL: return true;
    case TEP_PRINT_ATOM: return node.atom.atom != nullptr;
    case TEP_PRINT_FIELD: return node.field.name != nullptr;
    case TEP_PRINT_FLAGS: return scan(node.flags.field) && are_whole(node.flags.flags);
    case TEP_PRINT_SYMBOL: return scan(node.symbol.field) && are_whole(node.symbol.symbols);
    case TEP_PRINT_TYPE: return node.typecast.type && scan(node.typecast.item);
    case TEP_PRINT_STRING: return is_dynamic(node.string.string);
    case TEP_PRINT_BITMASK:
    case TEP_PRINT_CPUMASK: return is_dynamic(node.bitmask.bitmask);
    case TEP_PRINT_DYNAMIC_ARRAY:
    case TEP_PRINT_DYNAMIC_ARRAY_LEN:
        return node.dynarray.field && (node.dynarray.field->flags & TEP_FIELD_IS_DYNAMIC);
    case TEP_PRINT_HEX:
    case TEP_PRINT_HEX_STR:
        return is_array(node.hex.field) && scan_operand(node.hex.size, Use::count);
    case TEP_PRINT_INT_ARRAY:
        return is_array(node.int_array.field) && scan(node.int_array.el_size) &&
               scan_operand(node.int_array.count, Use::count);
    case TEP_PRINT_OP: return node.op.op && scan_operator(node.op);
    case TEP_PRINT_FUNC:
        for (tep_print_arg* argument = node.func.args; argument; argument = argument->next)
            if (!scan(argument)) return false;
        return true;
    default: return false;
    }
}

bool PrintGuard::scan_operator(const tep_print_arg_op& node) {
    if (!scan(node.left)) return false;
    switch (node.op[0]) {
    case '/':
    case '%': return scan_operand(node.right, Use::divisor);
    case '[': return scan_operand(node.right, Use::count);
    case '?':
        return node.right && node.right->type == TEP_PRINT_OP &&
               scan_branch(node.right->op.left, {node.left, true}) &&
               scan_branch(node.right->op.right, {node.left, false});
    default: return scan(node.right);
    }
}

bool PrintGuard::scan_branch(tep_print_arg* node, Branch branch) {
    path_.push_back(branch);
    const bool is_sound = scan(node);
    path_.pop_back();
    return is_sound;
}

bool PrintGuard::scan_operand(tep_print_arg* node, Use use) {
    if (!scan(node) || operands_.size() == max_operands) return false;
    const auto constant =
        node->type == TEP_PRINT_ATOM ? parse_number<uint64_t>(node->atom.atom) : std::nullopt;
    if (!constant || !suits(*constant, use)) operands_.push_back({node, use, path_});
    return true;
}

bool PrintGuard::is_array(const tep_print_arg* node) {
    if (!node) return false;
    if (node->type == TEP_PRINT_DYNAMIC_ARRAY) return node->dynarray.field != nullptr;
    return node->type == TEP_PRINT_FIELD && node->field.name;
}

bool PrintGuard::is_dynamic(const char* field_name) const {
    const Field* field = field_name ? tep_find_any_field(event_, field_name) : nullptr;
    return field && (field->flags & TEP_FIELD_IS_DYNAMIC);
}

} // namespace perfplug::tracepoint
