# SPDX-License-Identifier: MIT
# As OCaml writes it: `leaf` makes a frame that its CFI doesn't mention. Its caller's CFI counts from
# the frame pointer.
	.text
	.globl main
	.type main, @function
main:	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	call leaf
	xor %eax, %eax
	pop %rbp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size main, . - main

	.type leaf, @function
leaf:	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	mov %rsp, %rbp
	mov $200000000, %ecx
1:	dec %ecx
	jnz 1b
	pop %rbp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size leaf, . - leaf

	.section .note.GNU-stack, "", @progbits
