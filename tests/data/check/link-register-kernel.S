// SPDX-License-Identifier: MIT
// Calls on arm64 and powerpc that only the kernel's side tables lead to.
#include "cases.h"

#define TABLE(name, ...) .pushsection name, "a"; __VA_ARGS__; .popsection
#ifdef __aarch64__
#define RETURN ret
#define FIXUP_TYPE , 0
#else
#define RETURN blr
#define FIXUP_TYPE
#endif

FUNCTION(fixup)
1:	nop
	RETURN
2:	bl external			// finds: no-frame
	RETURN
	TABLE(__ex_table, .long 1b - ., 2b - . FIXUP_TYPE)
END(fixup)

FUNCTION(jump_label)
1:	nop
	RETURN
2:	bl external			// finds: no-frame
	RETURN
	TABLE(__jump_table, .long 1b - ., 2b - .; .quad 0)
END(jump_label)

FUNCTION(traced_leaf)
	bl _mcount
	RETURN
END(traced_leaf)

FUNCTION(ret_from_fork)			// omits: start-up
	bl external
	RETURN
END(ret_from_fork)

FUNCTION(in_no_table)			// omits: unreached
	RETURN
	bl external
END(in_no_table)
