# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += \
	arch/i386/util/callchain.cpp \
	arch/i386/util/hooks.cpp \
	arch/i386/util/hooks.h \
	arch/i386/util/scan.cpp

if HAVE_CHECK
check_PROGRAMS += tests/i386-test
TESTS += tests/i386-test
tests_i386_test_SOURCES = tests/arch/i386/callchain-test.cpp
tests_i386_test_LDADD = $(assembled_libraries)
endif
