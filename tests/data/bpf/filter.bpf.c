/* SPDX-License-Identifier: MIT */
/* A socket filter that spends its time on a few lines of two functions. */
#include <linux/bpf.h>

static __attribute__((noinline)) __u64 scramble(__u64 x) {
    for (int i = 0; i < 200; i++) {
        x ^= x << 13;
        x ^= x >> 7;
        x += i;
    }
    return x;
}

__attribute__((section("socket"), used)) int filter_with_a_long_name(struct __sk_buff* packet) {
    __u64 x = packet->len;
    for (int i = 0; i < 150; i++) {
        x *= 2654435761u;
        x ^= x >> 15;
    }
    return scramble(x) & 1;
}
