// SPDX-License-Identifier: MIT
// The cases in this folder state their own verdicts, which tests/support/check_cases.py reads:
//   // finds: KIND      on the line that the finding names
//   // omits: REASON    on the first line of a function that is exempt, or can't be analysed
//   PLANTED             nothing; but with -DPLANT, a call without a frame, which must be found.
//                       So a silent check has really followed the path that leads there.
#pragma once

// clang-format off
#ifdef __ASSEMBLER__
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name
#define ENTER push %rbp; mov %rsp, %rbp
#define FAULT push %rbp; mov %rdi, %rbp; call external@PLT; pop %rbp
.pushsection .note.GNU-stack, "", %progbits
.popsection
#else
#define FAULT __asm__ volatile("push %rbp; mov %rdi, %rbp; call external@PLT; pop %rbp")
#endif

#ifdef PLANT
#define PLANTED FAULT
#else
#define PLANTED
#endif
