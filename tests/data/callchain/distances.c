// SPDX-License-Identifier: MIT
// real() runs by way of a table of distances, and has a direct caller too.
#ifndef HEADER
#define HEADER 0
#endif
#define QUOTED(text) #text
#define TEXT(macro) QUOTED(macro)

volatile long sink, header = HEADER;

__attribute__((noipa)) void leaf(void) {
    for (long i = 0; i < 100000000; i++) sink = i;
}

__attribute__((noipa)) void real(void) {
    leaf();
    sink = 1;
}

__attribute__((noipa)) void never_ran(void) {
    leaf();
    sink = 2;
}

void (*volatile hook)(void) = never_ran;
extern const char table[];
__asm__(".section .rodata; .balign 4; table: .fill " TEXT(HEADER) "; 1: .long 0, real - 1b; .text");

__attribute__((noipa)) void drive(int index) {
    const char* base = table + header;
    ((void (*)(void))(base + ((const int*)base)[index]))();
    sink = 3;
}

int main(int argc, char** argv) {
    if (argc > 1 && argv[1]) {
        real();
        hook();
    }
    drive(1);
    return 0;
}
