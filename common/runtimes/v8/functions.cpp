// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/functions.h"

#include "common/runtimes/v8/v8.h"

#include "common/base/text.h"
#include "common/machine/instruction.h"

namespace perfplug::js {
namespace {

// An ES module goes by its URL.
std::string path_of(std::string_view name) {
    constexpr std::string_view scheme = "file://";
    // Such a URL is the script's whole text, and a query may hold a token.
    if (name.starts_with("data:")) return "data:";
    if (name.find("://") != name.npos) name = name.substr(0, name.find_first_of("?#"));
    if (!name.starts_with(scheme)) return std::string(name);
    std::string path;
    for (size_t at = scheme.size(); at < name.size(); ++at) {
        const int escaped =
            name[at] == '%' ? parse_number<uint8_t>(name.substr(at + 1, 2), 16).value_or(0) : 0;
        path += escaped ? char(escaped) : name[at];
        if (escaped) at += 2;
    }
    return path;
}

size_t size_of(const Script& script) {
    return sizeof script + script.file.size() + script.text.bytes_used();
}

} // namespace

// After its flags and counts, a ScopeInfo has only those fields that the flags announce.
Functions::Scope Functions::read_scope(const Object& scope) {
    constexpr unsigned word = sizeof(Tagged), locals_count = 3 * word, fixed_start = 4 * word;
    constexpr int32_t most_listed_locals = 74; // more have a hash table instead of their names
    const Layout& layout = heap_.layout;
    const uint32_t flags =
        layout.has_fixed_positions ? scope.u32(word) : small_integer(scope.field(word));
    const bool has_class_variable = bit_field(flags, 10, 1), has_name = bit_field(flags, 12, 2);
    const bool has_inferred_name = bit_field(flags, 14, 1);
    constexpr uint32_t module_scope = 5; // where positions are fixed
    const bool counts_exports =
        layout.has_fixed_positions && bit_field(flags, 0, 4) == module_scope;

    const int64_t locals = small_integer(scope.field(locals_count));
    const int64_t skipped = layout.scope_locals + counts_exports +
                            (locals > most_listed_locals ? 1 : locals) + locals +
                            has_class_variable;
    const auto rest =
        heap_.memory.read<std::array<Tagged, 4>>(address_of(scope.self) + skipped * word);
    const unsigned after_name = has_name ? 2 : 0;
    return {
        .name = has_name ? rest[0] : 0,
        .inferred_name = has_inferred_name ? rest[after_name] : 0,
        .start = small_integer(layout.has_fixed_positions ? scope.field(fixed_start)
                                                          : rest[after_name + has_inferred_name])};
}

std::shared_ptr<const Script> Functions::script_of(const Object& shared) {
    constexpr uint32_t longest_source = 24 << 20; // any rest has no lines
    constexpr unsigned script_in_debug_info = 24;
    constexpr size_t most_latest = 8;
    const Layout& layout = heap_.layout;
    Object object = heap_.read(shared.field(layout.shared_script));
    if (object.type != layout.types.script)
        object = heap_.read(object.field(script_in_debug_info), layout.types.script);

    const auto known = scripts_.find(object.self);
    std::shared_ptr<const Script> script = known == scripts_.end() ? nullptr : known->second;
    if (!script || script->id != object.field(Layout::script_id)) {
        const Object source = heap_.read(object.field(layout.script_source));
        script = std::make_shared<Script>(
            Script{object.self, object.field(Layout::script_id),
                   path_of(heap_.name(object.field(layout.script_name))),
                   small_integer(object.field(Layout::line_offset)),
                   heap_.is_string(source) ? SourceText(heap_.characters(source, longest_source))
                                           : SourceText()});
        scripts_[object.self] = script;
        bytes_used_ += size_of(*script);
    }
    std::erase(latest_scripts_, script);
    latest_scripts_.push_front(script);
    if (latest_scripts_.size() > most_latest) latest_scripts_.pop_back();
    return script;
}

Function Functions::read(Tagged shared) {
    const Layout& layout = heap_.layout;
    const Object object = heap_.read(shared, layout.types.shared);
    Scope scope{.name = object.field(layout.name_or_scope)};
    if (const auto found = heap_.find(scope.name); found && found->type == layout.types.scope)
        scope = read_scope(*found);
    Function function{heap_.name(scope.name), script_of(object), scope.start, object};

    const std::string_view owner = function.script->text.class_at(scope.start);
    if (function.name.empty())
        function.name = heap_.name(scope.inferred_name);
    else if (!owner.empty() && owner != function.name) // a constructor has its class's name
        function.name = fmt::format("{}.{}", owner, function.name);
    if (function.name.empty())
        function.name = anonymous_name(function.script->line_at(scope.start));
    return function;
}

// Baseline code, and then a copy of the interpreter's entry, may each stand in between.
Tagged Functions::bytecode_of(const Object& shared) {
    const Layout& layout = heap_.layout;
    std::optional<Object> data = heap_.find(shared.field(Layout::function_data));
    if (data && data->type == layout.types.code)
        data = heap_.find(data->field(layout.deoptimization_data));
    if (data && data->type == layout.types.interpreter_data)
        data = heap_.find(data->field(Layout::wrapped));
    return data && data->type == layout.types.bytecode ? data->self : 0;
}

std::vector<PositionRow> Functions::positions_in(const Object& bytecode) {
    const Layout& layout = heap_.layout;
    const std::optional<Object> table = heap_.find(bytecode.field(layout.bytecode_positions));
    if (!table || !table->is_any_of(layout.types.byte_arrays)) return {};
    return decode_positions(heap_.byte_array(table->self), layout.position_format);
}

// A closure that has been moved keeps its fields, and has its new address in place of its map.
std::optional<Object> Functions::shared_by(Tagged closure) {
    const Layout& layout = heap_.layout;
    Tagged field = 0;
    if (!is_object(closure) ||
        !heap_.memory.read_some(address_of(closure, layout.function_shared),
                                {reinterpret_cast<uint8_t*>(&field), sizeof field}))
        return std::nullopt;
    const std::optional<Object> shared = heap_.find(field);
    return shared && shared->type == layout.types.shared ? shared : std::nullopt;
}

std::optional<int32_t> Functions::start_of(const Object& shared) {
    const Layout& layout = heap_.layout;
    if (shared.type != layout.types.shared) return std::nullopt;
    const std::optional<Object> scope = heap_.find(shared.field(layout.name_or_scope));
    if (scope && scope->type == layout.types.scope) return read_scope(*scope).start;
    const std::optional<Object> data = heap_.find(shared.field(Layout::function_data));
    if (!data || !data->is_any_of(layout.types.uncompiled)) return std::nullopt;
    return data->u32(layout.uncompiled_start);
}

// A script lists its functions in the order of their starts, among gaps and other objects.
Tagged Functions::search(const Script& script, int32_t start, Tagged bytecode) {
    constexpr unsigned most_probes = 64;
    const std::optional<Object> object = heap_.find(script.self);
    if (!object || object->type != heap_.layout.types.script || !script.text.line_at(start))
        return 0;
    std::vector<Tagged> listed = heap_.array(object->field(Layout::script_functions));
    std::erase_if(listed, std::not_fn(is_weak));
    size_t low = 0, high = listed.size();
    for (unsigned probes = 0; low < high && probes < most_probes; ++probes) {
        const size_t middle = (low + high) / 2;
        const std::optional<Object> shared = heap_.find(as_strong(listed[middle]));
        const std::optional<int32_t> found = shared ? start_of(*shared) : std::nullopt;
        if (found == start && bytecode_of(*shared) == bytecode) return shared->self;
        if (!found) {
            listed.erase(listed.begin() + middle);
            --high;
        } else if (*found <= start) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 0;
}

Tagged Functions::owner_of(const Object& bytecode, const Hints& hints) {
    if (const auto shared = shared_by(hints.closure);
        shared && bytecode_of(*shared) == bytecode.self)
        return shared->self;
    // A feedback vector is old from the start, and one of its first fields is its function.
    if (const auto vector = heap_.find(hints.feedback);
        vector && vector->type == heap_.layout.types.feedback)
        for (unsigned field = 2; field < 6; ++field)
            if (const auto shared = heap_.find(vector->field(field * sizeof(Tagged)));
                shared && shared->type == heap_.layout.types.shared &&
                bytecode_of(*shared) == bytecode.self)
                return shared->self;
    // The first position is the function's start.
    if (const std::vector<PositionRow> rows = positions_in(bytecode); !rows.empty())
        for (const std::shared_ptr<const Script>& script : latest_scripts_)
            if (const Tagged shared = search(*script, rows[0].source.position, bytecode.self))
                return shared;
    throw Unverified("bytecode belongs to a function");
}

void Functions::forget_unused_scripts() {
    absl::erase_if(scripts_, [](const auto& entry) { return entry.second.use_count() == 1; });
    bytes_used_ = 0;
    for (const auto& [self, script] : scripts_) bytes_used_ += size_of(*script);
}

} // namespace perfplug::js
