# SPDX-License-Identifier: MIT
common_libprofile_la_SOURCES += \
	common/terminal/fit.cpp common/terminal/fit.h \
	common/terminal/screen.cpp common/terminal/screen.h \
	common/terminal/table.cpp common/terminal/table.h

if HAVE_CHECK
check_PROGRAMS += tests/terminal-test
TESTS += tests/terminal-test
tests_terminal_test_SOURCES = tests/common/terminal/fit-test.cpp
tests_terminal_test_LDADD = $(unit_test_libraries)
endif
