// SPDX-License-Identifier: MIT
// The diagnosis for programs; docs/health.md lists the keys.
#include "common/base/json.h"

#include "plugins/health/views.h"

namespace perfplug {
namespace {

std::string module_json(const std::string& module) {
    return module.empty() ? "null" : json_string(module);
}

std::string culprit_json(const Culprit& culprit) {
    return fmt::format(R"({{"name":{},"samples":{}}})", json_string(culprit.function),
                       culprit.samples);
}

std::string cause_json(const Cause& cause) {
    return fmt::format(
        R"({{"verdict":"{}","reason":"{}","module":{},"samples":{},"functions":{}}})",
        verdict_words(cause.verdict).key, reason_words(cause.reason).key, module_json(cause.module),
        cause.samples, json_array(cause.culprits, culprit_json));
}

std::string unnamed_json(const Unnamed& unnamed) {
    return fmt::format(R"({{"module":{},"samples":{}}})", module_json(unnamed.module),
                       unnamed.samples);
}

std::string runtime_json(const RuntimeShare& share) {
    return fmt::format(
        R"({{"runtime":"{}","samples":{},"trusted":{},"reach_root":{},"only_c_frames":{}}})",
        share.runtime ? share.runtime->key : "native", share.samples, share.trusted, share.rooted,
        share.only_c_frames);
}

} // namespace

std::string as_json(const Diagnosis& diagnosis) {
    const StackHealth& stacks = diagnosis.stacks;
    std::string text = fmt::format(R"({{"samples":{},)", stacks.samples);
    for (const VerdictWords& words : all_verdicts)
        text += fmt::format(R"("{}":{},)", words.key, stacks.by_verdict[words.verdict]);
    text += json_members(diagnosis.coverage) + ',';
    text += fmt::format(R"("runtimes":{},)", json_array(diagnosis.runtimes.shares, runtime_json));
    return text + fmt::format(R"("causes":{},"no_symbols":{},"remedies":{}}})"
                              "\n",
                              json_array(stacks.causes, cause_json),
                              json_array(diagnosis.unnamed, unnamed_json),
                              json_array(diagnosis.remedies, json_string));
}

} // namespace perfplug
