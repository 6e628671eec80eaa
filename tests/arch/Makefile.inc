# SPDX-License-Identifier: MIT
TESTS += tests/arch/architectures-test.py tests/arch/disassemblers-test.py

if HAVE_CHECK
check_LTLIBRARIES += tests/arch/libassembled.la
tests_arch_libassembled_la_SOURCES = tests/arch/assembled.cpp tests/arch/assembled.h
assembled_libraries = tests/arch/libassembled.la $(unit_test_libraries)
endif
