/* SPDX-License-Identifier: MIT */
/*
 * loader run OBJECT        loads a program, runs it and unloads it
 * loader hold OBJECT       loads it until standard input ends
 * loader pin OBJECT PATH   loads it and pins it, and a map at PATH-map
 * loader run-id ID         runs one that is loaded
 *
 * Loading prints the program's id and the kernel's own tables, then an empty line.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ENTRIES 256
#define REPEATS 300000
#define STATUS_NOT_PERMITTED 77

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (condition) break;                                                                      \
        const int status = errno == EPERM || errno == ENOSYS ? STATUS_NOT_PERMITTED : 1;           \
        perror(#condition);                                                                        \
        exit(status);                                                                              \
    } while (0)

static void print_tables(int fd) {
    struct bpf_line_info lines[MAX_ENTRIES];
    __u64 addresses[MAX_ENTRIES], starts[MAX_ENTRIES];
    __u32 lengths[MAX_ENTRIES], size = sizeof(struct bpf_prog_info);
    struct bpf_prog_info info = {
        .nr_line_info = MAX_ENTRIES,
        .line_info = (__u64)lines,
        .line_info_rec_size = sizeof *lines,
        .nr_jited_line_info = MAX_ENTRIES,
        .jited_line_info = (__u64)addresses,
        .jited_line_info_rec_size = sizeof *addresses,
        .nr_jited_ksyms = MAX_ENTRIES,
        .jited_ksyms = (__u64)starts,
        .nr_jited_func_lens = MAX_ENTRIES,
        .jited_func_lens = (__u64)lengths,
    };
    CHECK(bpf_obj_get_info_by_fd(fd, &info, &size) == 0);
    errno = EPERM; /* with the JIT off, or addresses hidden */
    CHECK(info.nr_jited_line_info > 0 && info.jited_line_info != 0);
    struct btf* btf = btf__load_from_kernel_by_id(info.btf_id);
    CHECK(btf);

    printf("id %u\n", info.id);
    for (__u32 i = 0; i < info.nr_jited_ksyms; i++)
        printf("function %llu %u\n", starts[i], lengths[i]);
    for (__u32 i = 0; i < info.nr_jited_line_info; i++)
        printf("line %llu %u %s\n", addresses[i], BPF_LINE_INFO_LINE_NUM(lines[i].line_col),
               btf__name_by_offset(btf, lines[i].line_off));
    puts("");
    fflush(stdout);
}

static int load(const char* path) {
    struct bpf_object* object = bpf_object__open(path);
    CHECK(object);
    CHECK(bpf_object__load(object) == 0);
    const int fd = bpf_program__fd(bpf_object__next_program(object, NULL));
    print_tables(fd);
    return fd;
}

static void run(int fd) {
    char packet[64] = {0};
    LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = packet, .data_size_in = sizeof packet,
                .repeat = REPEATS);
    CHECK(bpf_prog_test_run_opts(fd, &options) == 0);
}

static void pin(int fd, const char* path) {
    char map_path[PATH_MAX];
    snprintf(map_path, sizeof map_path, "%s-map", path);
    const int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof(int), 1, NULL);
    CHECK(bpf_obj_pin(fd, path) == 0 && bpf_obj_pin(map, map_path) == 0);
}

int main(int argc, char** argv) {
    CHECK(argc > 2);
    if (strcmp(argv[1], "run-id") == 0)
        run(bpf_prog_get_fd_by_id(strtoul(argv[2], NULL, 10)));
    else if (strcmp(argv[1], "run") == 0)
        run(load(argv[2]));
    else if (strcmp(argv[1], "pin") == 0)
        pin(load(argv[2]), argv[3]);
    else
        for (load(argv[2]); getchar() != EOF;) continue;
    return 0;
}
