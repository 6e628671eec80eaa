/* SPDX-License-Identifier: MIT */
/* Preloaded into perfplug: one in $DAMAGE_ONE_IN reads of another process gets a wrong word, or
 * fails. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static uint64_t next_random(void) {
    static _Thread_local uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 24;
}

static void damage(unsigned char* bytes, size_t size, uint64_t address) {
    /* Sizes past all limits, small counts, and pointers that make a cycle. */
    const uint64_t values[] = {0,
                               UINT64_MAX,
                               INT32_MAX,
                               1ULL << 31,
                               next_random() % 300,
                               address,
                               address + 1,
                               next_random() << 24 ^ next_random()};
    const size_t width = (size_t)1 << next_random() % 4;
    if (width <= size)
        memcpy(bytes + next_random() % (size / width) * width, &values[next_random() % 8], width);
}

ssize_t process_vm_readv(pid_t pid, const struct iovec* ours, unsigned long our_count,
                         const struct iovec* theirs, unsigned long their_count,
                         unsigned long flags) {
    const ssize_t size =
        syscall(SYS_process_vm_readv, pid, ours, our_count, theirs, their_count, flags);
    const char* odds = getenv("DAMAGE_ONE_IN");
    if (size <= 0 || !odds || next_random() % strtoul(odds, NULL, 10)) return size;
    mkdir("damaged", S_IRWXU); /* for the test to see */
    if (next_random() % 8 == 0) {
        errno = EFAULT;
        return -1;
    }
    damage(ours->iov_base, ours->iov_len < (size_t)size ? ours->iov_len : (size_t)size,
           (uintptr_t)theirs->iov_base);
    return size;
}
