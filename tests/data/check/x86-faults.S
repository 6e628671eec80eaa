// SPDX-License-Identifier: MIT
// Each kind of finding.
#include "cases.h"

FUNCTION(no_frame)
	sub $8, %rsp
	call external@PLT		// finds: no-frame
	add $8, %rsp
	ret
END(no_frame)

FUNCTION(saved_but_not_set)
	push %rbp
	call external@PLT		// finds: no-frame
	pop %rbp
	ret
END(saved_but_not_set)

FUNCTION(set_but_not_saved)
	push %rbx
	mov %rsp, %rbp
	call *%rdi			// finds: no-frame
	ud2
END(set_but_not_saved)

FUNCTION(frame_apart_from_return_address)
	push %rbx
	ENTER
	call external@PLT		// finds: no-frame
	pop %rbp
	pop %rbx
	ret
END(frame_apart_from_return_address)

FUNCTION(overwritten_by_move)
	ENTER
	mov %rdi, %rbp
	call external@PLT		// finds: no-frame
	pop %rbp
	ret
END(overwritten_by_move)

FUNCTION(overwritten_by_arithmetic)
	ENTER
	add %rdi, %rbp
	call external@PLT		// finds: no-frame
	pop %rbp
	ret
END(overwritten_by_arithmetic)

FUNCTION(overwritten_in_part)
	ENTER
	sete %bpl
	call external@PLT		// finds: no-frame
	pop %rbp
	ret
END(overwritten_in_part)

FUNCTION(overwritten_on_one_path)
	ENTER
	test %edi, %edi
	je 1f
	imul %rsi, %rbp
1:	call external@PLT		// finds: no-frame
	pop %rbp
	ret
END(overwritten_on_one_path)

FUNCTION(call_after_epilogue)
	ENTER
	call external@PLT
	pop %rbp
	call external@PLT		// finds: no-frame
	ret
END(call_after_epilogue)

FUNCTION(lying_cfi)
	.cfi_startproc
	push %rbp
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
	call external@PLT		// finds: no-frame
	pop %rbp
	ret
	.cfi_endproc
END(lying_cfi)

FUNCTION(scratch_in_leaf)
	push %rbp
	mov %rdi, %rbp
	lea (%rbp, %rsi), %rax
	pop %rbp
	ret				// finds: bp-scratch
END(scratch_in_leaf)

FUNCTION(return_with_a_push)
	push %rbx
	mov %rdi, %rax
	ret				// finds: modified-return
END(return_with_a_push)

FUNCTION(sibling_call_in_frame)
	ENTER
	call external@PLT
	jmp external@PLT		// finds: modified-sibling-call
END(sibling_call_in_frame)

FUNCTION(indirect_sibling_call_in_frame)
	ENTER
	jmp *%rdi			// finds: modified-sibling-call
END(indirect_sibling_call_in_frame)

FUNCTION(paths_differ)
	push %rbx
	test %edi, %edi
	je 1f
	push %rdi
1:	inc %eax			// finds: state-mismatch
	pop %rbx
	ret
END(paths_differ)

FUNCTION(no_terminator)
	mov %edi, %eax
	add $1, %eax			// finds: falls-through
END(no_terminator)

FUNCTION(last_in_section)
	xor %eax, %eax			// finds: falls-through
END(last_in_section)
