/* SPDX-License-Identifier: MIT */
/* `index FILE ADDRESS...` prints what the index has at each address, asking it on the workers.
 * Without operands it reads a recording, and prints where its process finds `puts`. */
#include <inttypes.h>
#include <perfplug/plugin.h>
#include <stdlib.h>

struct question {
    const struct perfplug_index* index;
    uint64_t address;
    struct perfplug_job* job;
    char* answer;
    size_t answer_size;
};

static void ask(void* context) {
    struct question* question = context;
    const struct perfplug_index* index = question->index;
    FILE* out = open_memstream(&question->answer, &question->answer_size);
    struct perfplug_function function = {.size = sizeof function};
    struct perfplug_unwind_row row = {.size = sizeof row};
    struct perfplug_exit exit = {.size = sizeof exit};
    if (index->find_function(index, question->address, &function) == PERFPLUG_OK)
        fprintf(out, "function %" PRIu64 " %" PRIu64 " %d %d;", function.start, function.end,
                function.source, function.is_root);
    if (index->find_unwind_row(index, question->address, &row) == PERFPLUG_OK)
        fprintf(out, "row %d %d %d %d %d;", row.cfa_register, row.cfa_offset, row.return_address,
                row.frame_pointer, row.is_framed);
    for (size_t i = 0; index->find_exit(index, question->address, i, &exit) == PERFPLUG_OK; ++i)
        fprintf(out, "exit %" PRIu64 " %" PRIu64 " %s;", exit.return_address, exit.target,
                exit.name ? exit.name : "-");
    fclose(out);
}

static int command(const struct perfplug_host* host, void* state, int count,
                   const char* const* operands) {
    (void)state;
    if (count == 0) {
        host->read(host, NULL);
        return PERFPLUG_OK;
    }
    const struct perfplug_binary* binary = host->open_binary(host, operands[0]);
    if (!binary) return PERFPLUG_FAILED;
    host->say(
        host, PERFPLUG_NOTE, "%u threads; libdw %s", host->thread_count(host),
        host->cfi(host, binary, 0, 0) || host->cfi(host, binary, 1, 0) ? "has CFI" : "has none");
    struct question* questions = calloc(count, sizeof *questions);
    for (int i = 1; i < count; ++i) {
        questions[i].index = binary->index;
        questions[i].address = strtoull(operands[i], NULL, 0);
        questions[i].job = host->start_job(host, ask, &questions[i]);
    }
    for (int i = 1; i < count; ++i) {
        host->wait_job(host, questions[i].job);
        fprintf(host->output(host), "%s\n", questions[i].answer);
        free(questions[i].answer);
    }
    free(questions);
    return PERFPLUG_OK;
}

static int on_stack(const struct perfplug_host* host, void* state, struct perfplug_chain* chain) {
    (void)state;
    const struct perfplug_link_map* map = host->link_map(host, chain->space);
    uint64_t address = 0;
    for (size_t i = 0; map->find_export(map, "puts", i, &address); ++i)
        fprintf(host->output(host), "%" PRIu64 "\n", address);
    return PERFPLUG_OK;
}

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof perfplug_entry,
    .abi = PERFPLUG_ABI,
    .name = "index",
    .operands = "[FILE ADDRESS...]",
    .command = command,
    .stack = on_stack,
};
