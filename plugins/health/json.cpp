// SPDX-License-Identifier: MIT
// The diagnosis for programs; docs/health.md lists the keys.
#include "common/base/json.h"

#include "plugins/health/views.h"

namespace perfplug {

std::string as_json(const Diagnosis& diagnosis) {
    const StackHealth& stacks = diagnosis.stacks;
    JsonWriter json;
    json.add("samples", stacks.samples);
    for (const VerdictWords& words : all_verdicts)
        json.add(words.key, stacks.by_verdict[words.verdict]);
    add_members(json, diagnosis.coverage);
    json.add_objects("runtimes", diagnosis.runtimes.shares, [&](const RuntimeShare& share) {
        json.add({{"runtime", share.runtime ? share.runtime->key : "native"},
                  {"samples", share.samples},
                  {"trusted", share.trusted},
                  {"reach_root", share.rooted},
                  {"only_c_frames", share.only_c_frames}});
    });
    json.add_objects("causes", stacks.causes, [&](const Cause& cause) {
        json.add({{"verdict", verdict_words(cause.verdict).key},
                  {"reason", reason_words(cause.reason).key},
                  {"module", text_or_null(cause.module)},
                  {"samples", cause.samples}});
        json.add_objects("functions", cause.culprits, [&](const Culprit& culprit) {
            json.add({{"name", culprit.function}, {"samples", culprit.samples}});
        });
    });
    json.add_objects("no_symbols", diagnosis.unnamed, [&](const Unnamed& unnamed) {
        json.add({{"module", text_or_null(unnamed.module)}, {"samples", unnamed.samples}});
    });
    json.add_array("remedies", diagnosis.remedies);
    return json.finish();
}

} // namespace perfplug
