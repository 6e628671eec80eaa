// SPDX-License-Identifier: MIT
// What gcc makes of calls that never return, for a library that loses its local symbols.
#include "cases.h"

.Lcold_function:
	ENTER
	PLANTED
	call external@PLT
.Lfunction_that_nothing_calls:
	ENTER
	call external@PLT
	ud2

.Lcold_function_before_a_block:
	ENTER
	push %rbx
	push %rbx
	call external@PLT
	jmp .Lepilogue

FUNCTION(calls_them)
	ENTER
	call .Lcold_function
	call .Lcold_function_before_a_block
.Lepilogue:
	pop %rbp
	ret
END(calls_them)

FUNCTION(jumps_on_after_a_call)
	ENTER
	call external@PLT
	jmp .Lcold_function
END(jumps_on_after_a_call)

FUNCTION(has_only_cold_cases)
	ENTER
	jmp *%rax
END(has_only_cold_cases)
