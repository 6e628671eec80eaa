# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/script/script.la
plugins_script_script_la_SOURCES = \
	plugins/script/script.cpp plugins/script/draft.h plugins/script/text-buffer.h \
	plugins/script/attr-text.cpp \
	plugins/script/bpf-text.cpp \
	plugins/script/data-source-text.cpp \
	plugins/script/fields.cpp plugins/script/fields.h \
	plugins/script/frame-text.cpp plugins/script/frame-text.h \
	plugins/script/header-text.cpp plugins/script/header-text.h \
	plugins/script/payload-text.cpp plugins/script/payload-text.h \
	plugins/script/sample-text.cpp plugins/script/sample-text.h
plugins_script_script_la_LDFLAGS = $(plugin_ldflags)
if HAVE_LIBBPF
plugins_script_script_la_LIBADD = common/libbpf-utils.la
endif
TESTS += tests/plugins/script-test.py
