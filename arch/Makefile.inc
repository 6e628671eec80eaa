# SPDX-License-Identifier: MIT
# All that whoever calls arch_for() must link.
arch_libraries = arch/libarch.la common/libcode.la \
	common/libruntimes.la common/libelf-reader.la common/libbase.la
# And whoever calls frame_check_for().
check_libraries = arch/libchecks.la common/libcheck-job.la $(arch_libraries)
# And whoever calls disassemble().
disassembler_libraries = arch/libdisassemblers.la common/libdisassembly.la $(arch_libraries)

noinst_LTLIBRARIES += arch/libarch.la
arch_libarch_la_SOURCES = arch/arch-list.cpp arch/arch-list.h
arch_libarch_la_LIBADD =

noinst_LTLIBRARIES += arch/libchecks.la
arch_libchecks_la_SOURCES = arch/check-list.cpp arch/check-list.h
arch_libchecks_la_LIBADD =

noinst_LTLIBRARIES += arch/libdisassemblers.la
arch_libdisassemblers_la_SOURCES = arch/disassembler-list.cpp arch/disassembler-list.h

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
tests_validator_test_LDADD = tests/arch/libassembled.la tests/libunit-test.la $(check_libraries)
endif
