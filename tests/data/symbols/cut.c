// SPDX-License-Identifier: MIT
// A plugin that empties a sample's binary after the host has opened it, and before it reads on.
#include <perfplug/plugin.h>
#include <unistd.h>

static int cut(const struct perfplug_host* host, void* state, struct perfplug_chain* chain) {
    const struct perfplug_module* module = host->frame(host, chain->frames[0])->module;
    (void)state;
    return host->binary(host, module, 0, NULL) && truncate(module->name, 0) == 0 ? PERFPLUG_OK
                                                                                 : PERFPLUG_FAILED;
}

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof perfplug_entry, .abi = PERFPLUG_ABI, .name = "cut", .stack = cut};
