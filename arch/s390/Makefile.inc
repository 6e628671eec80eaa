# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += \
	arch/s390/util/callchain.cpp \
	arch/s390/util/decode.cpp \
	arch/s390/util/hooks.cpp \
	arch/s390/util/hooks.h

if HAVE_CHECK
check_PROGRAMS += tests/s390-test
TESTS += tests/s390-test
tests_s390_test_SOURCES = tests/arch/s390/callchain-test.cpp
tests_s390_test_LDADD = $(assembled_libraries)
endif
