# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/folded/folded.la
plugins_folded_folded_la_SOURCES = plugins/folded/folded.cpp \
	plugins/folded/namer.cpp plugins/folded/namer.h \
	plugins/folded/line-tree.cpp plugins/folded/line-tree.h
plugins_folded_folded_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/folded-test.py
