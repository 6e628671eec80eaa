/* SPDX-License-Identifier: MIT */
/* A record.so that turns `perfplug record WORDS` into `sh -c "$RECORDER" sh record WORDS`. */
#include <perfplug/plugin.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof perfplug_entry, .abi = PERFPLUG_ABI, .name = "record"};

__attribute__((constructor)) static void take_over(int count, char** given) {
    char* words[64] = {"sh", "-c", getenv("RECORDER")};
    if (count < 2 || count > 60 || strcmp(given[1], "record") != 0) return;
    memcpy(words + 3, given, count * sizeof *given);
    execvp(words[0], words);
}
