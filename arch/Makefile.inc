# SPDX-License-Identifier: MIT
# All that whoever calls arch_for() must link.
arch_libraries = arch/libarch.la common/libcheck-job.la common/libcode.la \
	common/libruntimes.la common/libelf-reader.la common/libbase.la

noinst_LTLIBRARIES += arch/libarch.la
arch_libarch_la_SOURCES = arch/arch-list.cpp arch/arch-list.h
arch_libarch_la_LIBADD =

include tests/arch/Makefile.inc
include arch/arm64/Makefile.inc
include arch/powerpc/Makefile.inc
include arch/riscv/Makefile.inc
include arch/x86/Makefile.inc
