// SPDX-License-Identifier: MIT
// One function with loads, stores, loops, calls and a constant, for any architecture.
__attribute__((noinline, visibility("hidden"))) int helper(int value) {
    return value * value + 3;
}

int mixed(int* values, unsigned count, const char* text) {
    int sum = 0x12345678;
    for (unsigned i = 0; i < count; ++i) {
        if (values[i] > text[i])
            sum += helper(values[i]) << 3;
        else
            values[i] = sum < 0 ? sum ^ i : sum - text[i];
    }
    return sum;
}
