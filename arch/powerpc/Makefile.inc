# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += \
	arch/powerpc/util/skip-callchain-idx.cpp \
	arch/powerpc/util/decode.cpp \
	arch/powerpc/util/hooks.cpp \
	arch/powerpc/util/hooks.h \
	arch/powerpc/util/opcodes.h \
	arch/powerpc/util/stack-effects.cpp \
	arch/powerpc/util/stubs.cpp
common_libcheck_job_la_SOURCES += arch/powerpc/util/check-frames.cpp

if HAVE_CHECK
check_PROGRAMS += tests/powerpc-test
TESTS += tests/powerpc-test
tests_powerpc_test_SOURCES = tests/arch/powerpc/skip-callchain-idx-test.cpp
tests_powerpc_test_LDADD = $(assembled_libraries)
endif
