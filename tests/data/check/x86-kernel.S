// SPDX-License-Identifier: MIT
// Code that only the kernel's side tables explain, in the layout of Linux 6.1 or, with -DNEWER, 6.12.
#include "cases.h"

#define RET jmp __x86_return_thunk; int3
#define TABLE(name, ...) .pushsection name, "a"; __VA_ARGS__; .popsection
#ifdef NEWER
#define FEATURE .long 0
#define HINT_SAVE 6
#define HINT_RESTORE 7
#else
#define FEATURE .word 0
#define HINT_SAVE 5
#define HINT_RESTORE 6
#endif
// For the code from 1: to 2:, the replacement from 3: to 4:.
#define ALTERNATIVE TABLE(.altinstructions, .long 1b - ., 3b - .; FEATURE; .byte 2b - 1b, 4b - 3b)
#define BUG(flags) 1: ud2; TABLE(__bug_table, .long 1b - ., 0; .word 0, flags)
#define HINT(offset, base, type) \
	9: TABLE(.discard.unwind_hints, .long 9b - .; .word offset; .byte base, type, 0, 0, 0, 0)

FUNCTION(thunks)
	call __fentry__
	test %edi, %edi
	je 1f
	ENTER
	call __x86_indirect_thunk_rax
	PLANTED
	pop %rbp
	RET
1:	jmp __x86_indirect_thunk_rax
END(thunks)

FUNCTION(retpoline_without_frame)
	call __x86_indirect_thunk_rax	// finds: no-frame
	RET
END(retpoline_without_frame)

FUNCTION(return_thunk_with_a_push)
	push %rbx
	RET				// finds: modified-return
END(return_thunk_with_a_push)

FUNCTION(alternative)
	ENTER
1:	.nops 16
2:	.pushsection .altinstr_replacement, "ax"
3:	call external
	PLANTED
4:	.popsection
	ALTERNATIVE
	pop %rbp
	RET
END(alternative)

FUNCTION(alternative_jump)
1:	.nops 5
2:	.pushsection .altinstr_replacement, "ax"
3:	jmp 5f
4:	.popsection
	ALTERNATIVE
	RET
5:	PLANTED
	RET
END(alternative_jump)

FUNCTION(jump_label)
1:	.nops 5
	TABLE(__jump_table, .long 1b - ., 2f - .; .quad 0)
	RET
2:	PLANTED
	RET
END(jump_label)

FUNCTION(exception_table)
1:	mov (%rdi), %eax
	TABLE(__ex_table, .long 1b - ., 2f - ., 0)
	RET
2:	PLANTED
	RET
END(exception_table)

FUNCTION(warning_goes_on)
	BUG(1)
	PLANTED
	RET
END(warning_goes_on)

FUNCTION(bug_stops)
	push %rbx
	PLANTED
	BUG(0)
END(bug_stops)

FUNCTION(ends_in_panic)
	ENTER
	PLANTED
	call panic
END(ends_in_panic)

FUNCTION(hint_gives_the_depth)
	mov %rdi, %rsp
	HINT(16, 5, 0)
	pop %rbx
	PLANTED
	RET
END(hint_gives_the_depth)

FUNCTION(hints_save_and_restore)
	HINT(0, 0, HINT_SAVE)
	push %rax
	HINT(0, 0, HINT_RESTORE)
	nop
	PLANTED
	RET
END(hints_save_and_restore)

FUNCTION(hint_contradicts_the_code)	// omits: unknown-stack
	push %rbx
	HINT(8, 5, 0)
	pop %rbx
	RET
END(hint_contradicts_the_code)

FUNCTION(hint_leaves_the_stack)		// omits: non-standard
	nop
	HINT(0, 0, 0)
	call external
	RET
END(hint_leaves_the_stack)

FUNCTION(marked_non_standard)		// omits: non-standard
	call external
	RET
END(marked_non_standard)
	TABLE(.discard.func_stack_frame_non_standard, .quad marked_non_standard)
