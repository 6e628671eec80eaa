/* SPDX-License-Identifier: MIT */
/* Counts the chains that reach its `stack` hook. With -DCLASSIFIES it tells no frames apart. */
#include <perfplug/plugin.h>

static unsigned long chains;

static int count(const struct perfplug_host* host, void* state, struct perfplug_chain* chain) {
    (void)host, (void)state, (void)chain;
    ++chains;
    return PERFPLUG_OK;
}

static void tell(const struct perfplug_host* host, void* state) {
    (void)state;
    host->say(host, PERFPLUG_WARNING, "%lu chains", chains);
}

#ifdef CLASSIFIES
static int classify(const struct perfplug_host* host, void* state,
                    const struct perfplug_frame* frame, uint32_t space, uint64_t* number) {
    (void)host, (void)state, (void)frame, (void)space;
    *number = 0;
    return PERFPLUG_OK;
}
#endif

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof perfplug_entry,
    .abi = PERFPLUG_ABI,
    .name = "classes",
    .stack = count,
    .close = tell,
#ifdef CLASSIFIES
    .classify = classify,
#endif
};
