/* SPDX-License-Identifier: MIT */
/* A runtime in LuaJIT's manner. Its interpreter calls `compile`, which enters it a second time.
 * Then it jumps to a trace, whose spill slots still hold the return addresses of those calls. */
#include <string.h>
#include <sys/mman.h>

void interpret(const void* trace);
__asm__(
    ".text; .type interpret, @function\n"
    "interpret: .cfi_startproc; .cfi_def_cfa_offset 80; .cfi_offset %rbx, -16\n"
    "    push %rbx; sub $64, %rsp; mov %rdi, %rbx; test %rdi, %rdi; jz 1f\n"
    "    call compile; lea 1f(%rip), %rax; sub $16, %rsp; mov %r13, 8(%rsp); jmp *%rbx\n"
    "1:  add $64, %rsp; pop %rbx; ret\n"
    ".cfi_endproc; .size interpret, . - interpret");

/* sub $512, %rsp; mov $300000000, %ebp; 1: dec %ebp; jnz 1b; add $528, %rsp; jmp *%rax */
static const char trace[] =
    "\x48\x81\xec\x00\x02\0\0\xbd\x00\xa3\xe1\x11\xff\xcd\x75\xfc"
    "\x48\x81\xc4\x10\x02\0\0\xff\xe0";
static volatile int calls;

void luaJIT_setmode(void) {}

__attribute__((noipa)) void compile(void) {
    interpret(NULL);
    calls++;
}

__attribute__((noipa)) void lua_pcall(const void* code) {
    interpret(code);
    __asm__ volatile("" ::: "rbp");
}

int main(void) {
    void* code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lua_pcall(memcpy(code, trace, sizeof trace));
    return calls - 1;
}
