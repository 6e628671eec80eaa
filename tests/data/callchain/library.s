# SPDX-License-Identifier: MIT
# ppc64le: main calls caller, caller calls leaf, and leaf has called helper.
    .abiversion 2
    .ifdef DEBUG_FRAME
    .cfi_sections .debug_frame
    .endif

    .macro CALLER name, callee
    .type \name, @function
\name:
    .cfi_startproc
    mflr 0
    .cfi_register lr, 0
    std 0, 16(1)
    stdu 1, -32(1)
    .cfi_def_cfa_offset 32
    .cfi_offset lr, 16
    bl \callee
    nop                 # at +16
    addi 1, 1, 32
    .cfi_def_cfa_offset 0
    ld 0, 16(1)
    mtlr 0
    .cfi_restore lr
    blr
    .cfi_endproc
    .size \name, . - \name
    .endm

_text:
    CALLER main, caller
    CALLER caller, leaf
    CALLER leaf, helper

    .type helper, @function
helper:
    .cfi_startproc
    blr
    .cfi_endproc
    .size helper, . - helper
