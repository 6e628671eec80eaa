# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += \
	arch/arm64/util/callchain.cpp \
	arch/arm64/util/decode.cpp \
	arch/arm64/util/hooks.cpp \
	arch/arm64/util/hooks.h \
	arch/arm64/util/opcodes.h \
	arch/arm64/util/stack-effects.cpp
common_libcheck_job_la_SOURCES += arch/arm64/util/check-frames.cpp

if HAVE_CHECK
check_PROGRAMS += tests/arm64-test
TESTS += tests/arm64-test
tests_arm64_test_SOURCES = tests/arch/arm64/callchain-test.cpp
tests_arm64_test_LDADD = $(assembled_libraries)
endif
