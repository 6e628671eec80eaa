/* SPDX-License-Identifier: MIT */
/* Counts the chains that reach its `stack` hook. With -DCLASSIFIES it tells no frames apart.
 * With -DFORESEES it holds the host to the terms of that hook, and with -DWATCHES it sees samples
 * and no chains. */
#include <perfplug/plugin.h>

static unsigned long chains;

#ifdef FORESEES
static uint64_t foreseen[1 << 16];
static unsigned long foreseen_count, most_ahead, edited;

static uint64_t hash_of(const struct perfplug_chain* chain) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < chain->count; ++i) hash = hash * 1000003 + chain->frames[i] + 1;
    return hash;
}

static int foresee(const struct perfplug_host* host, void* state,
                   const struct perfplug_chain* chain) {
    (void)host, (void)state;
    foreseen[foreseen_count++ % (1 << 16)] = hash_of(chain);
    if (foreseen_count - chains > most_ahead) most_ahead = foreseen_count - chains;
    return PERFPLUG_OK;
}
#endif

static int count(const struct perfplug_host* host, void* state, struct perfplug_chain* chain) {
    (void)host, (void)state, (void)chain;
#ifdef FORESEES
    edited += chain->was_edited;
    if (chains == foreseen_count ||
        chain->was_edited != (hash_of(chain) != foreseen[chains % (1 << 16)]))
        return host->fail(host, PERFPLUG_FAILED, "this is not the chain that was foreseen");
#endif
    ++chains;
    return PERFPLUG_OK;
}

static void tell(const struct perfplug_host* host, void* state) {
    (void)state;
    host->say(host, PERFPLUG_WARNING, "%lu chains", chains);
#ifdef FORESEES
    host->say(host, PERFPLUG_WARNING, "%lu ahead, %lu edited", most_ahead, edited);
#endif
}

#ifdef CLASSIFIES
static int classify(const struct perfplug_host* host, void* state,
                    const struct perfplug_frame* frame, uint32_t space, uint64_t* number) {
    (void)host, (void)state, (void)frame, (void)space;
    *number = 0;
    return PERFPLUG_OK;
}
#endif

#ifdef WATCHES
static int watch(const struct perfplug_host* host, void* state, struct perfplug_sample* sample) {
    (void)host, (void)state, (void)sample;
    return PERFPLUG_OK;
}

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof perfplug_entry, .abi = PERFPLUG_ABI, .name = "watcher", .sample = watch};
#else
const struct perfplug_plugin perfplug_entry = {
    .size = sizeof perfplug_entry,
    .abi = PERFPLUG_ABI,
    .name = "classes",
    .stack = count,
    .close = tell,
#ifdef CLASSIFIES
    .classify = classify,
#endif
#ifdef FORESEES
    .foresee = foresee,
#endif
};
#endif
