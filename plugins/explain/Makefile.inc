# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/explain/explain.la
plugins_explain_explain_la_SOURCES = plugins/explain/explain.cpp \
	plugins/explain/instructions.cpp plugins/explain/instructions.h \
	plugins/explain/lookup.cpp plugins/explain/lookup.h \
	plugins/explain/explained-file.cpp plugins/explain/explained-file.h
plugins_explain_explain_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/explain-test.py
