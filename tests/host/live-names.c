/* SPDX-License-Identifier: MIT */
/* Names frames as the reader of a runtime does. The caller of each leaf becomes `inner`, inlined
 * into `outer`, and an interpreted function goes above it, whose line is the sample's process. */
#include <perfplug/plugin.h>

static int unwind(const struct perfplug_host* host, void* state,
                  const struct perfplug_sample* sample, struct perfplug_chain* chain) {
    (void)state;
    if (chain->count < 3 || chain->count == chain->capacity) return PERFPLUG_OK;
    const struct perfplug_symbol outer = {
        .size = sizeof outer, .line = 7, .name = "outer", .file = "a.js"};
    const struct perfplug_symbol inner = {
        .size = sizeof inner, .line = 20, .name = "inner", .file = "b.js", .inlined_into = &outer};
    const struct perfplug_symbol script = {
        .size = sizeof script, .line = sample->thread->pid, .name = "<script>", .file = "c.js"};
    const uint32_t compiled = host->add_live_name(host, "[toy]", PERFPLUG_MODULE_LANGUAGE, &inner);
    const uint32_t interpreted =
        host->add_live_name(host, "[toy]", PERFPLUG_MODULE_LANGUAGE, &script);
    const uint64_t address = host->frame(host, chain->frames[1])->address;
    for (uint32_t i = chain->count++; i > 2; --i) chain->frames[i] = chain->frames[i - 1];
    chain->frames[1] = host->live_frame(host, compiled, address, PERFPLUG_RETURN_ADDRESS);
    chain->frames[2] = host->live_frame(host, interpreted, 0, PERFPLUG_RETURN_ADDRESS);
    return PERFPLUG_OK;
}

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof perfplug_entry, .abi = PERFPLUG_ABI, .name = "toy", .unwind = unwind};
