/* SPDX-License-Identifier: MIT */
/* Usage: traced TRACEPOINT_ID MILLISECONDS. Attaches a slow BPF program named `dawdle` to that
 * tracepoint, which is sys_enter_getppid's, and calls getppid for that much CPU time. A tracepoint
 * is the whole machine's, so this is only for a guest. */
#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { calls = 2000 };

int main(int count, char** words) {
    if (count != 3) return 2;
    static struct bpf_insn code[calls + 1];
    for (int i = 0; i < calls; ++i)
        code[i] = (struct bpf_insn){.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_prandom_u32};
    code[calls].code = BPF_JMP | BPF_EXIT;
    const int program =
        bpf_prog_load(BPF_PROG_TYPE_TRACEPOINT, "dawdle", "Dual MIT/GPL", code, calls + 1, NULL);

    struct perf_event_attr attr = {
        .type = PERF_TYPE_TRACEPOINT, .size = sizeof attr, .config = atoi(words[1])};
    const int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (ioctl(event, PERF_EVENT_IOC_SET_BPF, program) != 0) return 1;
    const clock_t end = clock() + atol(words[2]) * (CLOCKS_PER_SEC / 1000);
    while (clock() < end)
        for (int i = 0; i < 10; ++i) getppid();
    return 0;
}
