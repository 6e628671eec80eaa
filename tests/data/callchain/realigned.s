# SPDX-License-Identifier: MIT
# Assembly without CFI that aligns its stack, in the ways of numeric and video libraries. Each calls
# the next, and overwrites the register by which its caller is unwound.
	.macro FUNCTION name
	.p2align 4
	.globl \name
	.type \name, @function
\name:
	.endm
	.macro END name
	.size \name, . - \name
	.endm
	.macro SPIN
	mov $100000000, %ecx
1:	dec %ecx
	jnz 1b
	.endm

	.text
FUNCTION main
	push %rbx
	call in_register
	pop %rbx
	xor %eax, %eax
	ret
END main

FUNCTION in_register
	sub $24, %rsp
	mov %rbx, (%rsp)
	mov %rbp, 8(%rsp)
	mov %rsp, %rbx
	sub $256, %rsp
	and $-256, %rsp
	mov $1, %ebp
	SPIN
	call above_buffer
	mov %rbx, %rsp
	mov (%rsp), %rbx
	mov 8(%rsp), %rbp
	add $24, %rsp
	ret
END in_register

FUNCTION above_buffer
	push %rbx
	mov %rsp, %rax
	sub $128, %rsp
	and $-64, %rsp
	mov %rax, 96(%rsp)
	xor %eax, %eax
	xor %ebx, %ebx
	SPIN
	call at_frame_pointer
	mov 96(%rsp), %rsp
	pop %rbx
	ret
END above_buffer

FUNCTION at_frame_pointer
	push %rbp
	mov %rsp, %rax
	sub $8, %rsp
	and $-32, %rsp
	mov %rax, (%rsp)
	mov %rsp, %rbp
	sub $64, %rsp
	xor %eax, %eax
	SPIN
	call in_scratch_register
	mov %rbp, %rsp
	pop %rsp
	pop %rbp
	ret
END at_frame_pointer

FUNCTION in_scratch_register
	mov %rsp, %r11
	sub $64, %rsp
	and $-64, %rsp
	SPIN
	mov %r11, %rsp
	ret
END in_scratch_register

	.section .note.GNU-stack, "", @progbits
