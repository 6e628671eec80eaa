// SPDX-License-Identifier: MIT
// A function that is chosen at load time, and so called through an IRELATIVE relocation.
static int implementation(void) {
    return 0;
}

int (*resolver_with_a_long_name(void))(void) {
    return implementation;
}

int chosen(void) __attribute__((ifunc("resolver_with_a_long_name")));

int main(void) {
    return chosen() + 1;
}
