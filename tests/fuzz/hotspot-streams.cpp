// SPDX-License-Identifier: MIT
// A Java method's table of lines, an nmethod's scopes, and its code.
#include <cstdlib>

#include "common/runtimes/hotspot/code-path.h"
#include "common/runtimes/hotspot/java-names.h"
#include "common/runtimes/hotspot/jvm.h"

using namespace perfplug;
using namespace perfplug::jvm;

namespace {

void follow(const Arch& arch, Bytes code) {
    constexpr uint64_t start = 0x1000, stack = 0x7000;
    std::optional<CodePath> path = shortest_path(arch, {code, start}, start, [](const auto& at) {
        return at.flow == Instruction::Flow::returns ? PathEnd::yes : PathEnd::last_resort;
    });
    follows_call(arch, {code, start}, start + code.size());
    if (!path) return;
    if (path->last.end() > start + code.size()) std::abort();
    keep_effects_on(arch.abi, 0, path->effects);
    Machine sample;
    sample.start(code, stack, std::endian::little, arch.abi.word_size);
    Replay replay(arch.abi, sample);
    replay[arch.abi.registers.stack_pointer] = stack;
    replay.run(path->effects);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const Bytes bytes(data, size);
    for (const NumberCode code : {NumberCode::with_zeros, NumberCode::without_zeros}) {
        const auto lines = unless_unverified([&] { return decode_lines(bytes, code); });
        if (lines && !std::ranges::is_sorted(*lines, {}, &LineStart::bci)) std::abort();
        const auto scopes = unless_unverified([&] { return decode_scopes(bytes, size / 2, code); });
        if (scopes && scopes->size() > size) std::abort();
    }
    if (method_name(text_of(bytes), "run").find('/') != std::string::npos) std::abort();
    for (const uint16_t machine : {EM_X86_64, EM_AARCH64}) follow(*arch_for(machine), bytes);
    return 0;
}
