# SPDX-License-Identifier: MIT
# main > lying > bare > blank. The first has wrong CFI, the second none, and the third an empty one.
	.text
	.globl main
	.type main, @function
main:	.cfi_startproc
	push %rbx
	.cfi_adjust_cfa_offset 8
	call lying
	pop %rbx
	.cfi_adjust_cfa_offset -8
	xor %eax, %eax
	ret
	.cfi_endproc
	.size main, . - main

	.type lying, @function
lying:	.cfi_startproc
	push %rbx
	.cfi_adjust_cfa_offset 8
	push $0
	push $0
	call bare
	add $24, %rsp
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc
	.size lying, . - lying

	.type bare, @function
bare:	push %rbp
	mov $300000000, %ebp
	call blank
	pop %rbp
	ret
	.size bare, . - bare

	.type blank, @function
blank:	.cfi_startproc
	push $0
1:	imul %rax, %rax
	dec %rbp
	jnz 1b
	pop %rax
	ret
	.cfi_endproc
	.size blank, . - blank
	.section .note.GNU-stack, "", @progbits
