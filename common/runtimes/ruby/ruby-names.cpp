// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/ruby-names.h"

namespace perfplug::cruby {
namespace {

// An address is used again only after its object has been collected. So what we know of one is
// checked this often, and at once if a frame doesn't fit it.
constexpr std::chrono::milliseconds trusted_time(50);
constexpr size_t largest_cache = 48 << 20, size_of_entry = 400;

} // namespace

void Names::begin_stack() {
    now_ = std::chrono::steady_clock::now();
    if (cache_.size < largest_cache) return;
    cache_.code.clear();
    cache_.methods.clear();
    cache_.size = 0;
}

NameCache::Code& Names::code_at(uint64_t iseq, uint64_t pc) {
    const auto known = cache_.code.find({process_, iseq});
    NameCache::Code* code = known == cache_.code.end() ? nullptr : &known->second;
    const bool fits = code && (!pc || code->iseq.body().has_pc(pc));
    if (fits && now_ < code->checked + trusted_time) return *code;
    try {
        const Iseq::Body body = Iseq::Body::of(objects_, iseq);
        if (!code || code->iseq.body() != body) {
            code =
                &cache_.code.insert_or_assign({process_, iseq}, NameCache::Code{{objects_, body}})
                     .first->second;
            cache_.size += size_of_entry + code->iseq.file().size() + code->iseq.name("").size();
        }
        code->checked = now_;
    } catch (const Unverified&) {
        if (!fits) throw; // else it, or its process, has gone since the sample
    }
    return *code;
}

NameCache::Method Names::read_method(const Object& entry) {
    constexpr uint64_t type_mask = 0xf, in_ruby = 0, in_c = 1;
    const Object definition = objects_.object(entry.at(method_entry::definition));
    verify(definition.address, "a method has a definition");
    NameCache::Method method{entry};
    method.prefix =
        std::make_shared<std::string>(classes_.prefix_of(entry.at(method_entry::owner)));
    const uint64_t type = definition.flags() & type_mask;
    if (type == in_ruby) method.iseq = definition.at(method_definition::iseq);
    const std::string name =
        type == in_c ? globals_.name_of(definition.at(method_definition::original_id)) : "";
    if (type == in_c) method.name = language_name(language_module, {*method.prefix + name});
    cache_.size += size_of_entry + 2 * method.prefix->size() + name.size();
    return method;
}

// A method that has used $~ or $_ has those in place of its entry, and they lead to it.
const NameCache::Method& Names::method_at(uint64_t value) {
    auto known = cache_.methods.find({process_, value});
    if (known != cache_.methods.end() && now_ < known->second.checked + trusted_time)
        return known->second;
    Object entry;
    try {
        entry = objects_.object(value);
    } catch (const Unverified&) {
        if (known == cache_.methods.end()) throw;
        return known->second;
    }
    if (entry.is(Type::special_variables)) {
        entry = objects_.object(entry.words[1]);
        known = cache_.methods.find({process_, entry.address});
    }
    verify(entry.is(Type::method_entry), "a frame has a method");
    const auto is_same = [&](const Object& old) { // the collector's marks are among the flags
        return std::equal(old.words.begin() + 1, old.words.end(), entry.words.begin() + 1);
    };
    if (known == cache_.methods.end() || !is_same(known->second.entry))
        known =
            cache_.methods.insert_or_assign({process_, entry.address}, read_method(entry)).first;
    known->second.checked = now_;
    return known->second;
}

bool Names::is_call_of(uint64_t iseq, const Environment& environment) try {
    return method_at(environment.method).iseq == iseq;
} catch (const Unverified&) {
    return false;
}

// A block that outlives its method has its environments on the heap, where they stay a while.
NameCache::Prefix Names::prefix_of(NameCache::Code& code, Environment environment) try {
    constexpr int deepest_block = 32;
    const uint64_t local_iseq = code.iseq.body().local_iseq;
    const bool is_method = code.iseq.body().is_method();
    NameCache::Code& local = is_method ? code : code_at(local_iseq, 0);
    if (!local.iseq.body().is_method() || (!is_method && local.prefix)) return local.prefix;
    for (int depth = 0; depth < deepest_block && !(environment.flags & environment::is_local);
         ++depth)
        environment =
            objects_.memory.read<Environment>((environment.outer & ~3ULL) + environment::method);
    if (is_call_of(local_iseq, environment)) local.prefix = method_at(environment.method).prefix;
    return local.prefix;
} catch (const Unverified&) {
    return nullptr;
}

uint32_t Names::line_at(NameCache::Code& code, uint64_t pc) try {
    if (!code.iseq.body().has_pc(pc)) return 0;
    if (const auto known = code.lines.find(pc); known != code.lines.end()) return known->second;
    const uint32_t line = code.iseq.line_at(objects_, pc);
    cache_.size += 2 * sizeof *code.lines.begin();
    return code.lines[pc] = line;
} catch (const Unverified&) {
    return 0;
}

SharedName Names::of_code(NameCache::Code& code, uint64_t pc, const Environment& environment) {
    const NameCache::Prefix prefix = prefix_of(code, environment);
    const uint32_t line = line_at(code, pc);
    SharedName& name = code.names[{prefix, line}];
    if (!name) {
        name = language_name(language_module,
                             {code.iseq.name(prefix ? *prefix : ""), code.iseq.file(), line});
        cache_.size += size_of_entry + name->functions()[0].name.size() + code.iseq.file().size();
    }
    return name;
}

SharedName Names::of_c_function(const Environment& environment) {
    const SharedName& name = method_at(environment.method).name;
    verify(name != nullptr, "a C function's frame has a method in C");
    return name;
}

} // namespace perfplug::cruby
