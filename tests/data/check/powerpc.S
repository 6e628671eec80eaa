// SPDX-License-Identifier: MIT
#include "cases.h"

#define START(name) FUNCTION(name) .cfi_startproc
#define STOP(name) blr; .cfi_endproc; END(name)
#define SAVE_LR mflr 0; std 0, 16(1); .cfi_offset lr, 16
#define CHAIN stdu 1, -32(1); .cfi_def_cfa_offset 32
#define PUSH_FRAME mflr 0; std 0, 16(1); stdu 1, -32(1)
#define CALL bl external; nop

	.abiversion 2

START(sound)
	SAVE_LR
	CHAIN
	CALL
	bctrl
STOP(sound)

START(reads_the_program_counter)
	mflr 0
	bcl 20, 31, 1f
1:	mflr 3
	mtlr 0
STOP(reads_the_program_counter)

START(cfi_misses_the_link_register)
	mflr 5
	std 5, 16(1)
	CHAIN
	CALL
STOP(cfi_misses_the_link_register)

START(like_the_linkers_tls_stub)
	mflr 0
	std 0, 8(1)
	mtctr 12
	bctrl
STOP(like_the_linkers_tls_stub)

START(link_register_not_saved)
	CHAIN
	CALL				// finds: no-frame
STOP(link_register_not_saved)

START(no_frame)
	SAVE_LR
	bctrl				// finds: no-frame
STOP(no_frame)

START(frame_without_back_chain)
	SAVE_LR
	addi 1, 1, -32
	.cfi_def_cfa_offset 32
	CALL				// finds: no-frame
STOP(frame_without_back_chain)

FUNCTION(without_cfi)
	CALL				// finds: no-frame
	blr
END(without_cfi)

FUNCTION(one_path_misses_the_prologue)
	beq 1f
	PUSH_FRAME
	CALL
	trap
1:	CALL				// finds: no-frame
	blr
END(one_path_misses_the_prologue)

FUNCTION(calls_after_its_epilogue)
	PUSH_FRAME
	CALL
	addi 1, 1, 32
	bctrl				// finds: no-frame
	blr
END(calls_after_its_epilogue)

FUNCTION(saves_the_link_register_late)
	mflr 0
	stdu 1, -48(1)
	std 0, 64(1)
	CALL
	trap
END(saves_the_link_register_late)

FUNCTION(makes_two_frames)
	stdu 1, -32(1)
	stdu 1, -64(1)
	mflr 7
	std 7, 80(1)
	CALL
	trap
END(makes_two_frames)

FUNCTION(saves_through_a_copy_of_r1)
	mflr 7
	stdu 1, -80(1)
	mr 31, 1
	std 7, 96(31)
	CALL
	trap
END(saves_through_a_copy_of_r1)

FUNCTION(has_a_hint_where_others_have_r1)
	PUSH_FRAME
	dcbf 0, 3, 1
	CALL
	trap
END(has_a_hint_where_others_have_r1)

FUNCTION(moves_its_back_chain)
	PUSH_FRAME
	ld 9, 0(1)
	stdux 9, 1, 3
	CALL
	trap
END(moves_its_back_chain)

FUNCTION(saves_again_after_a_call_that_never_returns)
	PUSH_FRAME
	CALL
	mflr 0
	std 0, 48(1)
	CALL
	trap
END(saves_again_after_a_call_that_never_returns)

FUNCTION(saves_an_overwritten_register)
	mflr 0
	mullw 0, 3, 4
	std 0, 16(1)
	stdu 1, -32(1)
	CALL				// finds: no-frame
	trap
END(saves_an_overwritten_register)

FUNCTION(saves_another_register)
	std 3, 16(1)
	stdu 1, -32(1)
	CALL				// finds: no-frame
	trap
END(saves_another_register)

FUNCTION(case_of_a_switch)
	PUSH_FRAME
	bctr
	CALL
	trap
END(case_of_a_switch)

FUNCTION(switches_stacks)		// omits: unknown-stack
	mr 1, 3
	CALL
	trap
END(switches_stacks)
