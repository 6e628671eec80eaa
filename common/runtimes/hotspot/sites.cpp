// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/sites.h"

namespace perfplug::jvm {
namespace {

// Code is freed only when a collection or a sweep has found it on no stack, and that takes longer.
constexpr uint64_t blob_lasts_ns = 20'000'000;
constexpr size_t most_code_bytes = 16 << 20;

size_t bytes_in(const Blob& blob) {
    return sizeof blob + blob.code.size() + blob.pc_descs.size() * sizeof(PcDesc) +
           blob.scopes.size() + blob.metadata.size();
}

size_t bytes_in(const Site& site) {
    size_t size = 2 * sizeof site + site.exit.effects.size() * sizeof(StackEffect);
    if (site.name)
        for (const LiveFunction& function : site.name->functions())
            size += 2 * sizeof function + function.name.size() + function.file.size();
    return size;
}

// Not so the intrinsics of method handles, which only jump.
bool is_method_with_frame(const Blob& blob) {
    return blob.kind == Blob::Kind::nmethod && blob.frame_words >= 2;
}

} // namespace

std::shared_ptr<Sites::Entry> Sites::add(const BlobIdentity& identity, uint64_t time) {
    auto entry = std::make_shared<Entry>(Entry{code_cache_.read(identity), identity, time});
    entry->blob.read_at = time;
    const uint64_t end = identity.address + identity.size;
    auto next = entries_.upper_bound(identity.address);
    while (next != entries_.end() && next->second->identity.address < end)
        next = entries_.erase(next);
    kept_bytes_ += bytes_in(entry->blob);
    return entries_[end] = entry;
}

std::shared_ptr<Sites::Entry> Sites::entry_at(uint64_t pc, uint64_t time) {
    const auto next = entries_.upper_bound(pc);
    std::shared_ptr<Entry> known =
        next != entries_.end() && next->second->blob.contains(pc) ? next->second : nullptr;
    if (known &&
        (known->blob.kind == Blob::Kind::interpreter || time < known->found_at + blob_lasts_ns))
        return known;
    if (known) known->found_at = time;
    // If it has gone, or the whole process has, that was after the sample.
    const auto identity = unless_unverified([&] { return code_cache_.find(pc); });
    if (!identity || (known && *identity == known->identity)) return known;
    return unless_unverified([&] { return add(*identity, time); }).value_or(nullptr);
}

std::optional<FoundSite> Sites::find(uint64_t pc, bool was_interrupted, uint64_t time) {
    if (kept_bytes_ > most_code_bytes) {
        entries_.clear();
        kept_bytes_ = 0;
    }
    const std::shared_ptr<Entry> entry = entry_at(pc, time);
    if (!entry || !entry->blob.contains(pc)) return std::nullopt;
    std::unique_ptr<const Site>& site = entry->sites[{pc, was_interrupted}];
    if (!site) {
        site = std::make_unique<Site>(examine(entry->blob, pc, was_interrupted, time));
        kept_bytes_ += bytes_in(*site);
    }
    return FoundSite{{entry, &entry->blob}, site.get()};
}

Site Sites::examine(Blob& blob, uint64_t pc, bool was_interrupted, uint64_t time) {
    if (blob.kind == Blob::Kind::interpreter) // which pushes its return addresses itself
        return {.exit = was_interrupted ? find_exit(blob, pc) : Exit(), .can_be_returned_to = true};
    const PcDesc* desc = was_interrupted ? nullptr : blob.pc_desc_at(pc);
    if (desc) return {compiled_name(blob, desc, time), Exit(), true};
    if (blob.kind == Blob::Kind::stubs) // more may have been written since
        jvm_.memory.read_some(blob.code_start, blob.code);

    Site site{.can_be_returned_to = !was_interrupted && follows_call(jvm_.arch, blob.text(), pc)};
    const auto name_stub = [&](std::string name) {
        site.name = std::make_shared<LiveName>("[hotspot]", PERFPLUG_MODULE_JIT,
                                               std::vector<LiveFunction>{{std::move(name)}});
    };
    if (blob.kind == Blob::Kind::stubs) {
        name_stub(stub_names_.name_at(blob, pc));
        site.exit = !was_interrupted && blob.is_walked_by_jvm && blob.frame_words
                        ? Exit()
                        : find_exit(blob, pc);
    } else if (pc < blob.handlers) {
        site.name = compiled_name(blob, nearest_pc_desc(blob, pc), time);
        site.exit = find_exit(blob, pc);
    } else { // a frame that was deoptimised returns here, and some calls pass through
        site.name = compiled_name(blob, nullptr, time);
        site.can_be_returned_to = true;
    }
    return site;
}

Exit Sites::find_exit(const Blob& blob, uint64_t pc) const {
    using Flow = Instruction::Flow;
    const Text code = blob.text();
    const bool is_interpreter = blob.kind == Blob::Kind::interpreter;
    const auto is_computed_jump = [&](const Instruction& at) {
        return at.flow == Flow::jump && at.via != Instruction::Via::direct &&
               !jvm_.port.is_far_jump(code, at);
    };
    const auto ends = [&](const Instruction& at) {
        if (at.flow == Flow::returns || (at.flow == Flow::call && blob.pc_desc_at(at.end())))
            return PathEnd::yes;
        // The interpreter goes on to the next bytecode, or is about to drop its frame.
        if (is_interpreter)
            return is_computed_jump(at) || at.frame_pointer == Instruction::FramePointer::restored
                       ? PathEnd::yes
                       : PathEnd::no;
        const bool leaves = at.via != Instruction::Via::direct || !blob.contains(at.target);
        return at.flow == Flow::jump && leaves ? PathEnd::last_resort : PathEnd::no;
    };
    std::optional<CodePath> path = shortest_path(jvm_.arch, code, pc, ends);
    if (!path) return {}; // an endless loop, or a stub that never comes back

    const Instruction& last = path->last;
    const bool is_switch = is_method_with_frame(blob) && is_computed_jump(last);
    const bool leaves = last.flow == Flow::returns || (last.flow == Flow::jump && !is_switch);
    Exit exit{leaves ? Exit::Kind::as_called : Exit::Kind::whole_frame, std::move(path->effects)};
    if (is_computed_jump(last)) exit.jump_register = jvm_.port.jump_register(code, last);
    if (is_interpreter && last.flow == Flow::jump && !exit.jump_register)
        exit.kind = Exit::Kind::whole_frame;

    const Abi& abi = jvm_.arch.abi;
    const uint64_t one = 1;
    keep_effects_on(abi,
                    one << abi.registers.return_address | one << jvm_.port.sender_sp_register |
                        one << exit.jump_register.value_or(abi.registers.stack_pointer),
                    exit.effects);
    return exit;
}

// Between safepoints, the compilers say nothing. The next by address may be in any other part of
// the method, so we take the first that the code can come to.
const PcDesc* Sites::nearest_pc_desc(const Blob& blob, uint64_t pc) const {
    const PcDesc* found = blob.pc_desc_from(pc);
    if (!found || found->address == pc) return found;
    // With -XX:+DebugNonSafepoints they do: each PcDesc then stands for the code before it.
    const auto scopes = unless_unverified(
        [&] { return decode_scopes(blob.scopes, found->scope, jvm_.number_code); });
    if (scopes && std::ranges::none_of(*scopes, &Scope::has_values) &&
        !follows_call(jvm_.arch, blob.text(), found->address))
        return found;
    found = nullptr;
    shortest_path(jvm_.arch, blob.text(), pc, [&](const Instruction& at) {
        found = at.falls_through() ? blob.pc_desc_at(at.end()) : nullptr;
        return found || at.flow == Instruction::Flow::returns ? PathEnd::yes : PathEnd::no;
    });
    return found;
}

// Without a PcDesc, only the outermost method is known. An nmethod goes when any of its methods
// does, so what has been read of those since it was is still true.
SharedName Sites::compiled_name(const Blob& blob, const PcDesc* desc, uint64_t time) {
    const auto function = [&](uint64_t method, std::optional<uint32_t> bci) {
        return methods_.at(method, blob.read_at, time).at(bci);
    };
    const auto name = [&] {
        if (!desc) return java_name({function(blob.method, std::nullopt)});
        std::vector<LiveFunction> functions;
        uint64_t method = 0;
        for (const Scope& scope : decode_scopes(blob.scopes, desc->scope, jvm_.number_code)) {
            const uint64_t offset = (scope.method - uint64_t{1}) * sizeof method;
            method = Cursor(blob.metadata, std::endian::native, offset).u64();
            functions.push_back(function(method, scope.bci));
        }
        verify(method == blob.method, "the outermost scope is the compiled method's");
        return java_name(std::move(functions));
    };
    return unless_unverified(name).value_or(nullptr);
}

} // namespace perfplug::jvm
