// SPDX-License-Identifier: MIT
// For other architectures, with no C library.
volatile int sink;

static __attribute__((noinline)) int callee(int value) {
    return value * sink + 0x12345678;
}

int caller(int value) {
    return callee(value) + callee(sink);
}
