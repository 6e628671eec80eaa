# SPDX-License-Identifier: MIT
# Two functions and their table, as Go 1.20 lays it out. A real program is too large for a seed.
	.text
	.globl _start
_start:	cmp 16(%r14), %rsp
	jbe 1f
	ret
1:	call more
	jmp _start
more:	ret
end:

	.section .gopclntab, "a"
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 2, 0, _start, names - table, 0, 0, 0, pairs - table
names:	.asciz "main.f"
second:	.asciz "runtime.morestack"
pairs:	.long 0, 1f - pairs, more - _start, 2f - pairs, end - _start
1:	.long 0, 0
2:	.long more - _start, second - names
