/* SPDX-License-Identifier: MIT */
/* All that the server needs of Linux, on each architecture. */
#pragma once

typedef unsigned long word;
#define TOP_BITS(x, count) ((x) >> (8 * sizeof(word) - (count)))
enum { SIGNAL = 10, REQUESTS = 40000 };

#define ENTRY(instructions)                                                                        \
    __asm__(".text; .globl _start; .type _start, @function; _start: .cfi_startproc;" instructions  \
            "; .cfi_endproc; .size _start, . - _start")

#if defined(__powerpc64__)
enum { EXIT = 1, GETPID = 20, KILL = 37, GETPPID = 64, SIGACTION = 173 };
ENTRY(
    ".cfi_undefined lr; lis 2, .TOC.@ha; addi 2, 2, .TOC.@l; li 0, 0; stdu 0, -32(1);"
    "bl main; nop");
#define SYSTEM_CALL "sc"
#define NUMBER "r0"
#define ARGUMENT_1 "r3"
#define ARGUMENT_2 "r4"
#define ARGUMENT_3 "r5"
#define ARGUMENT_4 "r6"
#define CLOBBERS "r7", "r8", "r9", "r10", "r11", "r12", "cr0", "ctr", "xer", "memory"
#elif defined(__aarch64__)
enum { EXIT = 93, GETPID = 172, KILL = 129, GETPPID = 173, SIGACTION = 134 };
ENTRY(".cfi_undefined x30; mov x29, 0; mov x30, 0; bl main; brk 0");
#define SYSTEM_CALL "svc 0"
#define NUMBER "x8"
#define ARGUMENT_1 "x0"
#define ARGUMENT_2 "x1"
#define ARGUMENT_3 "x2"
#define ARGUMENT_4 "x3"
#define CLOBBERS "memory"
#elif defined(__s390x__)
enum { EXIT = 1, GETPID = 20, KILL = 37, GETPPID = 64, SIGACTION = 174 };
ENTRY(".cfi_undefined r14; aghi %r15, -160; xc 0(8, %r15), 0(%r15); brasl %r14, main; .short 0");
#define SYSTEM_CALL "svc 0"
#define NUMBER "r1"
#define ARGUMENT_1 "r2"
#define ARGUMENT_2 "r3"
#define ARGUMENT_3 "r4"
#define ARGUMENT_4 "r5"
#define CLOBBERS "memory"
#elif defined(__i386__)
enum { EXIT = 1, GETPID = 20, KILL = 37, GETPPID = 64, SIGACTION = 174 };
ENTRY(".cfi_undefined eip; xor %ebp, %ebp; call main; hlt");
#define SYSTEM_CALL "int $0x80"
#define NUMBER "eax"
#define ARGUMENT_1 "ebx"
#define ARGUMENT_2 "ecx"
#define ARGUMENT_3 "edx"
#define ARGUMENT_4 "esi"
#define RESULT call
#define CLOBBERS "memory"
#else
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
enum { EXIT = SYS_exit, GETPID = SYS_getpid, KILL = SYS_kill, GETPPID = SYS_getppid };
#define handle signal
__attribute__((noipa)) static long system_call(long number, long a, long b, long c, long d) {
    const volatile long result = syscall(number, a, b, c, d); /* no tail call */
    return result;
}
#endif

#ifdef SYSTEM_CALL
#ifndef RESULT
#define RESULT first
#endif
__attribute__((noipa)) static long system_call(long number, long a, long b, long c, long d) {
    register long call __asm__(NUMBER) = number;
    register long first __asm__(ARGUMENT_1) = a, second __asm__(ARGUMENT_2) = b;
    register long third __asm__(ARGUMENT_3) = c, fourth __asm__(ARGUMENT_4) = d;
    __asm__ volatile(SYSTEM_CALL
                     : "+r"(call), "+r"(first), "+r"(second), "+r"(third), "+r"(fourth)
                     :
                     : CLOBBERS);
    return RESULT;
}

/* The handler returns to the kernel's trampoline in the vDSO. */
static void handle(int signal, void (*handler)(int)) {
    const word action[3 + 8 / sizeof(word)] = {(word)handler}; /* the last 8 bytes are a mask */
    system_call(SIGACTION, signal, (long)action, 0, 8);
}
#endif
