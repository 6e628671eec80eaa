# SPDX-License-Identifier: MIT
core_parts += arch/libarch.la
arch_libarch_la_SOURCES = arch/arch-list.cpp arch/disassemble.cpp

include tests/arch/Makefile.inc
include arch/arm/Makefile.inc
include arch/arm64/Makefile.inc
include arch/i386/Makefile.inc
include arch/powerpc/Makefile.inc
include arch/riscv/Makefile.inc
include arch/s390/Makefile.inc
include arch/x86/Makefile.inc

if HAVE_CHECK
check_PROGRAMS += tests/validator-test
TESTS += tests/validator-test
tests_validator_test_SOURCES = tests/common/check/validator-test.cpp
tests_validator_test_LDADD = tests/arch/libassembled.la $(unit_test_libraries)
endif
