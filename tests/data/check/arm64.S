// SPDX-License-Identifier: MIT
#include "cases.h"

#define START(name) FUNCTION(name) .cfi_startproc
#define STOP(name) ret; .cfi_endproc; END(name)
#define PUSH_FRAME stp x29, x30, [sp, -16]!; mov x29, sp
#define SAVE_RECORD \
	stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8

START(sound)
	SAVE_RECORD
	mov x29, sp
	bl external
	blr x0
	ldp x29, x30, [sp], 16
STOP(sound)

START(leaf)
	add x0, x0, 1
STOP(leaf)

START(only_link_register)
	str x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	bl external			// finds: no-frame
	ldr x30, [sp], 16
STOP(only_link_register)

START(record_not_linked)
	SAVE_RECORD
	blr x0				// finds: no-frame
	ldp x29, x30, [sp], 16
STOP(record_not_linked)

START(overwritten)
	SAVE_RECORD
	mov x29, sp
	mov x29, x0
	bl external			// finds: no-frame
	ldp x29, x30, [sp], 16
STOP(overwritten)

START(cfi_misses_the_epilogue)
	SAVE_RECORD
	mov x29, sp
	bl external
	ldp x29, x30, [sp], 16
	bl external			// finds: no-frame
STOP(cfi_misses_the_epilogue)

FUNCTION(without_cfi)
	bl external			// finds: no-frame
	ret
END(without_cfi)

FUNCTION(one_path_misses_the_prologue)
	cbz x0, 1f
	PUSH_FRAME
	bl external
	ldp x29, x30, [sp], 16
	ret
1:	bl external			// finds: no-frame
	ret
END(one_path_misses_the_prologue)

FUNCTION(calls_after_its_epilogue)
	PUSH_FRAME
	bl external
	ldp x29, x30, [sp], 16
	blr x0				// finds: no-frame
	ret
END(calls_after_its_epilogue)

FUNCTION(record_above_its_variables)
	sub sp, sp, 64
	stp x29, x30, [sp, 32]
	add x29, sp, 32
	sub sp, sp, x0
	bl external
	brk 0
END(record_above_its_variables)

FUNCTION(record_below_a_large_frame)
	mov x12, 0x2010
	sub sp, sp, x12
	stp x29, x30, [sp]
	mov x29, sp
	bl external
	brk 0
END(record_below_a_large_frame)

FUNCTION(label_after_a_call_that_never_returns)
	cbz x0, 1f
	PUSH_FRAME
	bl external
1:	PUSH_FRAME
	bl external
	ldp x29, x30, [sp], 16
	ret
END(label_after_a_call_that_never_returns)

FUNCTION(case_of_a_switch)
	PUSH_FRAME
	br x0
	bl external
	ldp x29, x30, [sp], 16
	ret
END(case_of_a_switch)

FUNCTION(switches_stacks)		// omits: unknown-stack
	mov sp, x0
	mov x29, x1
	bl external
	ret
END(switches_stacks)
