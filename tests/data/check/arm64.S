// SPDX-License-Identifier: MIT
#include "cases.h"

#define START(name) FUNCTION(name) .cfi_startproc
#define STOP(name) ret; .cfi_endproc; END(name)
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

FUNCTION(without_cfi)			// omits: no-cfi
	bl external
	ret
END(without_cfi)
