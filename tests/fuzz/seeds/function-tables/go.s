# SPDX-License-Identifier: MIT
# One function with a line table and an inlined call, as Go 1.20 lays them out.
	.text
	.globl _start
_start:	push %rbp
	nop
	pop %rbp
	ret
end:

	.section .gopclntab, "a"
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 1, 0, names - table, units - table, files - table, values - table, pairs - table
names:	.asciz "main.f"
inner:	.asciz "main.(*T).g"
units:	.long 0
files:	.asciz "f.go"
values:	.byte 0
depths:	.byte 2, 1, 16, 2, 15, 1, 0
first:	.byte 2, 4, 0
calls:	.byte 0, 3, 2, 1, 0
pairs:	.long 0, record - pairs, end - _start
record:	.long 0, 0, 0, 0, depths - values, first - values, first - values, 3, 0, 1
	.byte 0, 0, 0, 4
	.long 0, 0, calls - values, -1, -1, -1, 0
tree:	.long 0, inner - names, 1, 1

	.data
module:	.quad table, names
	.fill 18, 8, 0
	.quad _start, end, _start
	.fill 17, 8, 0
	.quad tree
