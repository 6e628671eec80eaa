# SPDX-License-Identifier: MIT
if HAVE_LIBBPF
plugin_LTLIBRARIES += plugins/bpf/bpf.la
plugins_bpf_bpf_la_SOURCES = \
	plugins/bpf/bpf.cpp \
	plugins/bpf/catalog.cpp plugins/bpf/catalog.h \
	plugins/bpf/listing.cpp plugins/bpf/listing.h \
	plugins/bpf/json-report.cpp plugins/bpf/text-report.cpp
plugins_bpf_bpf_la_LDFLAGS = $(plugin_ldflags)
plugins_bpf_bpf_la_LIBADD = common/libbpf-utils.la
endif

TESTS += tests/plugins/bpf-test.py tests/plugins/bpf-kernel-test.py
