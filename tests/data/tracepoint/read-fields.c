/* SPDX-License-Identifier: MIT */
/* A third party's plugin: `read-fields --field NAME` prints that field of each sample. */
#include <inttypes.h>
#include <perfplug/plugin.h>

static const struct perfplug_option options[] = {
    PERFPLUG_OPTION(0, "field", "NAME", "print this field; may be repeated"),
    PERFPLUG_END_OF_OPTIONS,
};

static int command(const struct perfplug_host* host, void* state, int count,
                   const char* const* operands) {
    (void)state, (void)count, (void)operands;
    host->read(host, NULL);
    return PERFPLUG_OK;
}

static void print_value(FILE* output, const struct perfplug_value* value) {
    if (value->is_number)
        fprintf(output, value->is_signed ? "%" PRId64 : "%" PRIu64, value->number);
    for (size_t i = 0; i < value->byte_count; i++) fprintf(output, "%02hhx", value->bytes[i]);
}

static int sample(const struct perfplug_host* host, void* state, struct perfplug_sample* sample) {
    FILE* output = host->output(host);
    (void)state;
    const char* name;
    for (size_t i = 0; (name = host->option_at(host, "field", i)); i++) {
        struct perfplug_value value = {.size = sizeof value};
        if (host->field(host, sample, name, &value) == PERFPLUG_OK)
            print_value(output, &value);
        else
            fputs("none", output);
        fputc(' ', output);
    }
    fputc('\n', output);
    return PERFPLUG_OK;
}

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof(struct perfplug_plugin),
    .abi = PERFPLUG_ABI,
    .name = "read-fields",
    .version = "1",
    .summary = "print fields of samples",
    .options = options,
    .command = command,
    .sample = sample,
};
