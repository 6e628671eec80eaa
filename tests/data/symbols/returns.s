# SPDX-License-Identifier: MIT
# Two calls that a symbol follows at once: a label that the call returns to, and another function.
	.text
	.globl _start
_start:
	call dies
resumed:
	nop

	.type dies, @function
dies:
	call dies
	.size dies, . - dies

	.type neighbour, @function
neighbour:
	ret
	.size neighbour, . - neighbour
