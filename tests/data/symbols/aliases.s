# SPDX-License-Identifier: MIT
# Sets of aliases, each decided by one of perf's rules, and names in other languages' schemes.
	.macro name symbol, binding=local, size=16
	.\binding "\symbol"
	.type "\symbol", @function
	.size "\symbol", \size
"\symbol":
	.endm
	.macro code
	.fill 16, 1, 0x90
	.endm

	.text
	name _start, globl
	code
	name sized
	name without_a_size, globl, 0
	name also_sized, weak
	code
	name weak_and_long, weak
	name strong
	code
	name local_and_long
	name global, globl
	code
	name __underscores
	name plain
	code
	name short
	name longer
	code
	name first
	name equal
	code
	name SyS_read
	name sys_read
	code
	name _ZN1a1bEv
	name _c
	code
	name reaches_the_next, local, 0
	code
	code
label:
	code
	name ends_early, local, 4
	code
	name _ZN4core3fmt5write17h0123456789abcdefE
	code
	name _ZN60_$LT$alloc..string..String$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE
	code
	name _RNvCs15kBYyAo9fc_7mycrate7example
	code
	name _ZN2ns4workEi.cold
	code
	name camlStdlib__List__$2b$2b_271
	code
	name "Ljava/lang/String;indexOf([BILjava/lang/String;)I"
	code
	name last, local, 16
	code
