/* SPDX-License-Identifier: MIT */
/* Counts the chains that reach its `stack` hook. With -DCLASSIFIES it tells no frames apart.
 * With -DFORESEES it holds the host to the terms of that hook, and with -DWATCHES it sees samples
 * and no chains. */
#include <perfplug/plugin.h>

static unsigned long chains;

#ifdef FORESEES
static struct {
    uint32_t id;
    uint64_t hash;
} foreseen[1 << 16];
static unsigned long foreseen_count, taken_count, most_ahead, edited;

static uint64_t hash_of(const struct perfplug_chain* chain) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < chain->count; ++i) hash = hash * 1000003 + chain->frames[i] + 1;
    return hash;
}

static int foresee(const struct perfplug_host* host, void* state,
                   const struct perfplug_chain* chain) {
    (void)host, (void)state;
    if (chain->id % 3 == 0) return PERFPLUG_SKIP;
    foreseen[foreseen_count % (1 << 16)].id = chain->id;
    foreseen[foreseen_count++ % (1 << 16)].hash = hash_of(chain);
    if (foreseen_count - taken_count > most_ahead) most_ahead = foreseen_count - taken_count;
    return PERFPLUG_OK;
}
#endif

static int count(const struct perfplug_host* host, void* state, struct perfplug_chain* chain) {
    (void)host, (void)state, (void)chain;
#ifdef FORESEES
    if (taken_count < foreseen_count && foreseen[taken_count % (1 << 16)].id == chain->id) {
        edited += chain->was_edited;
        if (chain->was_edited != (hash_of(chain) != foreseen[taken_count++ % (1 << 16)].hash))
            return host->fail(host, PERFPLUG_FAILED, "this is not the chain that was foreseen");
    }
#endif
    ++chains;
    return PERFPLUG_OK;
}

static void tell(const struct perfplug_host* host, void* state) {
    (void)state;
    host->say(host, PERFPLUG_WARNING, "%lu chains", chains);
#ifdef FORESEES
    host->say(host, PERFPLUG_WARNING, "%lu ahead, %lu edited, %lu never came", most_ahead, edited,
              foreseen_count - taken_count);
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
