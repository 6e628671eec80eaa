// SPDX-License-Identifier: MIT
// Assembly that is right, though it may not look so.
#include "cases.h"

FUNCTION(frameless_leaf)
	mov %rdi, -8(%rsp)
	add -8(%rsp), %rax
	PLANTED
	ret
END(frameless_leaf)

FUNCTION(shrink_wrapped)
	test %edi, %edi
	je 1f
	ENTER
	call external@PLT
	pop %rbp
	ret
1:	PLANTED
	ret
END(shrink_wrapped)

FUNCTION(sibling_calls)
	ENTER
	call external@PLT
	pop %rbp
	test %eax, %eax
	jne external@PLT
	PLANTED
	jmp *%rax
END(sibling_calls)

FUNCTION(enter_and_leave)
	enter $32, $0
	call external@PLT
	PLANTED
	leave
	ret
END(enter_and_leave)

FUNCTION(frame_by_moves)
	sub $24, %rsp
	mov %rbp, 16(%rsp)
	lea 16(%rsp), %rbp
	call external@PLT
	PLANTED
	mov 16(%rsp), %rbp
	add $24, %rsp
	ret
END(frame_by_moves)

FUNCTION(balanced_push_and_pop)
	ENTER
	push %rbp
	mov %rdi, %rbp
	add %rbp, %rax
	pop %rbp
	call external@PLT
	PLANTED
	pop %rbp
	ret
END(balanced_push_and_pop)

FUNCTION(arithmetic_undone)
	ENTER
	sub $128, %rbp
	mov (%rbp), %rax
	add $128, %rbp
	call external@PLT
	PLANTED
	leave
	ret
END(arithmetic_undone)

FUNCTION(realigned_with_rsp_in_a_register)
	mov %rsp, %r10
	sub $200, %rsp
	and $-64, %rsp
	PLANTED
	mov %r10, %rsp
	ret
END(realigned_with_rsp_in_a_register)

FUNCTION(realigned_with_rsp_on_the_stack)
	mov %rsp, %rax
	sub $200, %rsp
	and $-64, %rsp
	mov %rax, 128(%rsp)
	xor %eax, %eax
	PLANTED
	mov 128(%rsp), %rsp
	ret
END(realigned_with_rsp_on_the_stack)

FUNCTION(leaf_with_a_late_frame)
	push %rbx
	ENTER
	and $-32, %rsp
	PLANTED
	leave
	pop %rbx
	ret
END(leaf_with_a_late_frame)

FUNCTION(runs_on_another_stack)
	ENTER
	mov %rsp, (%rdi)
	mov %rdi, %rsp
	call external@PLT
	pop %rsp
	PLANTED
	pop %rbp
	ret
END(runs_on_another_stack)

FUNCTION(probe_loop_without_frame)
	lea -0x10000(%rsp), %r11
1:	sub $0x1000, %rsp
	orq $0, (%rsp)
	cmp %r11, %rsp
	jne 1b
	PLANTED
	add $0x10000, %rsp
	ret
END(probe_loop_without_frame)

FUNCTION(size_in_a_register)
	ENTER
	mov $0x10000, %eax
	call external@PLT
	sub %rax, %rsp
	PLANTED
	add $0x10000, %rsp
	pop %rbp
	ret
END(size_in_a_register)

FUNCTION(profiled)
	call __fentry__@PLT
	PLANTED
	ret
END(profiled)

FUNCTION(reads_rip)
	call 1f
1:	pop %rax
	PLANTED
	ret
END(reads_rip)

FUNCTION(lends_a_frame)
	ENTER
	mov %rbp, -16(%rsp)
	lea -16(%rsp), %rbp
	call external@PLT
	mov (%rbp), %rbp
	PLANTED
	pop %rbp
	ret
END(lends_a_frame)

	.hidden has_a_padded_part, has_a_padded_part.cold
FUNCTION(has_a_padded_part)
	.cfi_startproc
	ENTER
	jmp 1f
	.cfi_endproc
END(has_a_padded_part)

FUNCTION(has_a_padded_part.cold)
	.cfi_startproc
	nop
	.cfi_def_cfa %rbp, 16
1:	PLANTED
	call abort@PLT
	.cfi_endproc
END(has_a_padded_part.cold)

	.hidden cfi_ends_early
FUNCTION(cfi_ends_early)
	.cfi_startproc
	PLANTED
	xor %eax, %eax
	.cfi_endproc
	ret
END(cfi_ends_early)

FUNCTION(never_returns)
1:	pause
	jmp 1b
END(never_returns)

FUNCTION(ends_in_inferred_no_return)
	ENTER
	PLANTED
	call .Lnever_returns
END(ends_in_inferred_no_return)
	.set .Lnever_returns, never_returns

FUNCTION(ends_in_known_no_return)
	ENTER
	PLANTED
	call abort@PLT
END(ends_in_known_no_return)

FUNCTION(ends_in_trap)
	PLANTED
	ud2
END(ends_in_trap)
