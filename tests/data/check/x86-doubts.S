// SPDX-License-Identifier: MIT
// Code that is neither wrong nor known to be right.
#include "cases.h"

FUNCTION(undecodable)			// omits: undecodable
	.byte 0x06
	ret
END(undecodable)

FUNCTION(unreached)			// omits: unreached
	ret
	call external@PLT
	ret
END(unreached)

FUNCTION(unknown_jump)			// omits: unknown-jump
	ENTER
	jmp *%rdi
	pop %rbp
	ret
END(unknown_jump)

FUNCTION(switches_stacks)		// omits: unknown-stack
	mov %rdi, %rsp
	ret
END(switches_stacks)

FUNCTION(ends_in_a_call)		// omits: unknown-return
	ENTER
	call external@PLT
END(ends_in_a_call)

FUNCTION(starts_a_thread)		// omits: start-up
	syscall
	test %eax, %eax
	jne 1f
	xor %ebp, %ebp
	and $-16, %rsp
	call *%rdx
	syscall
1:	ret
END(starts_a_thread)

// gcc jumps to an empty cold part after a call that never returns, and so to whatever comes next.
FUNCTION(jumps_on_after_a_call)		// omits: unknown-return
	.cfi_startproc
	ENTER
	call external
	jmp next_cold_function
	.cfi_endproc
END(jumps_on_after_a_call)
	int3

FUNCTION(next_cold_function)
	ret
END(next_cold_function)
