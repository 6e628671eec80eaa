# SPDX-License-Identifier: MIT
# A line program in the shape that `perf inject --jit` writes.
	.section .debug_line
	.long end - 1f
1:	.short 2
	.long rows - 2f
2:	.byte 1, 1, -5, 242, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0
rows:	.byte 0, 9, 2		# the address
	.quad 0x1000
	.byte 0, 9, 3		# a file
	.asciz "a.js"
	.byte 0, 0, 0
	.byte 4, 1, 2, 64, 3, 9, 1	# line 10 at 0x1040
	.byte 2, 2, 20		# line 12, by a special opcode
	.byte 2, 8, 0, 1, 1	# the end
end:
