# SPDX-License-Identifier: MIT
common_libbase_la_SOURCES += \
	common/elf/cfi.cpp common/elf/cfi.h \
	common/elf/elf-file.cpp common/elf/elf-file.h \
	common/elf/file-image.cpp common/elf/file-image.h \
	common/elf/encoded-values.cpp common/elf/encoded-values.h \
	common/elf/cfi-program.cpp common/elf/cfi-program.h \
	common/elf/compressed-sections.cpp common/elf/compressed-sections.h \
	common/elf/relocate.cpp common/elf/relocate.h

if HAVE_CHECK
check_PROGRAMS += tests/cfi-test
TESTS += tests/cfi-test
tests_cfi_test_SOURCES = tests/common/elf/cfi-test.cpp
tests_cfi_test_LDADD = $(unit_test_libraries)
endif
