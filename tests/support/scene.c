/* SPDX-License-Identifier: MIT */
/* The plugin of scene.py: names frames and judges stacks from a table, in place of binaries. */
#include <perfplug/plugin.h>
#include <string.h>

enum { MODULE_SIZE = 0x10000, CODE_SIZE = 16 };

static const struct code {
    const char *name, *text;
    unsigned line;
    int verdict, reason, hidden_caller;
} table[] = {
#include "scene-table.h"
};

static int index_of(const struct perfplug_frame* frame) {
    return (int)(frame->address % MODULE_SIZE / CODE_SIZE);
}

static int name_frame(const struct perfplug_host* host, void* state,
                      const struct perfplug_frame* frame, struct perfplug_symbol* symbol) {
    const struct code* code = &table[index_of(frame)];
    if (!frame->module || !code->name) return PERFPLUG_OK;
    symbol->name = code->name;
    symbol->file = code->line ? "/src/scene.c" : NULL;
    symbol->line = code->line;
    symbol->text = code->text;
    return PERFPLUG_OK;
}

static void insert(struct perfplug_chain* chain, uint32_t at, perfplug_frame_id frame) {
    memmove(chain->frames + at + 1, chain->frames + at, (chain->count++ - at) * sizeof frame);
    chain->frames[at] = frame;
}

static int judge_stack(const struct perfplug_host* host, void* state,
                       struct perfplug_chain* chain) {
    const perfplug_frame_id id = chain->frames[0];
    const struct perfplug_frame* leaf = host->frame(host, id);
    const struct code* code = &table[index_of(leaf)];
    host->judge(host, code->verdict, code->reason, code->verdict ? id : PERFPLUG_NO_FRAME);
    if (code->verdict == PERFPLUG_MENDED) {
        const uint64_t address = leaf->address + (code->hidden_caller - index_of(leaf)) * CODE_SIZE;
        const perfplug_frame_id caller =
            host->frame_at(host, chain->space, address, leaf->context, PERFPLUG_RETURN_ADDRESS);
        insert(chain, 1, host->derive(host, caller, PERFPLUG_INFERRED, code->reason));
    } else if (code->verdict == PERFPLUG_MARKED) {
        const int is_gap = code->reason == PERFPLUG_FRAMELESS;
        if (!is_gap) chain->count = 1;
        insert(
            chain, 1,
            host->derive(host, id, is_gap ? PERFPLUG_MISSING : PERFPLUG_TRUNCATED, code->reason));
    }
    return PERFPLUG_OK;
}

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof(struct perfplug_plugin),
    .abi = PERFPLUG_ABI,
    .name = "scene",
    .version = "1",
    .summary = "names and verdicts from a table",
    .frame = name_frame,
    .stack = judge_stack,
};
