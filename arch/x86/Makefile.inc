# SPDX-License-Identifier: MIT
core_parts += arch/x86/libvalidator.la
arch_x86_libvalidator_la_SOURCES = \
	arch/x86/util/check/check-frames.cpp \
	arch/x86/util/check/judge.cpp \
	arch/x86/util/check/jump-tables.cpp \
	arch/x86/util/check/jump-tables.h \
	arch/x86/util/check/kernel-tables.cpp \
	arch/x86/util/check/kernel-tables.h \
	arch/x86/util/check/file-facts.h \
	arch/x86/util/check/survey.cpp \
	arch/x86/util/check/survey.h \
	arch/x86/util/check/trail.h \
	arch/x86/util/check/path-state.cpp \
	arch/x86/util/check/path-state.h \
	arch/x86/util/check/path-walker.cpp \
	arch/x86/util/check/path-walker.h

arch_libarch_la_SOURCES += \
	arch/x86/util/callchain.cpp \
	arch/x86/util/clone.cpp \
	arch/x86/util/decode.cpp \
	arch/x86/util/form.h \
	arch/x86/util/form-decoder.cpp \
	arch/x86/util/form-decoder.h \
	arch/x86/util/hooks.cpp \
	arch/x86/util/hooks.h \
	arch/x86/util/mode.h \
	arch/x86/util/registers.h \
	arch/x86/util/scan.cpp \
	arch/x86/util/stack-effects.cpp

if HAVE_CHECK
check_PROGRAMS += tests/x86-test
TESTS += tests/x86-test
tests_x86_test_SOURCES = tests/arch/x86/callchain-test.cpp
tests_x86_test_LDADD = $(assembled_libraries)
endif
