# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += \
	arch/riscv/util/callchain.cpp \
	arch/riscv/util/decode.cpp \
	arch/riscv/util/hooks.cpp \
	arch/riscv/util/hooks.h

if HAVE_CHECK
check_PROGRAMS += tests/riscv-test
TESTS += tests/riscv-test
tests_riscv_test_SOURCES = tests/arch/riscv/callchain-test.cpp
tests_riscv_test_LDADD = $(assembled_libraries)
endif
