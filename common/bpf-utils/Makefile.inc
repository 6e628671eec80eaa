# SPDX-License-Identifier: MIT
# Not in the core library: inside perf, only a plugin's imports are kept from perf's own libbpf.
if HAVE_LIBBPF
noinst_LTLIBRARIES += common/libbpf-utils.la
common_libbpf_utils_la_SOURCES = \
	common/bpf-utils/btf.cpp common/bpf-utils/btf.h \
	common/bpf-utils/loaded-programs.cpp common/bpf-utils/loaded-programs.h \
	common/bpf-utils/prog-arrays.h \
	common/bpf-utils/prog-info.cpp common/bpf-utils/prog-info.h \
	common/bpf-utils/program.cpp common/bpf-utils/program.h \
	common/bpf-utils/stored-programs.cpp common/bpf-utils/stored-programs.h
common_libbpf_utils_la_LIBADD = $(LIBBPF_LIBS)

if HAVE_CHECK
check_PROGRAMS += tests/bpf-utils-test
TESTS += tests/bpf-utils-test
tests_bpf_utils_test_SOURCES = tests/common/bpf-utils/prog-info-test.cpp
tests_bpf_utils_test_LDADD = common/libbpf-utils.la $(unit_test_libraries)
endif
endif
