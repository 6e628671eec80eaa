# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/callchain/callchain.la
plugins_callchain_callchain_la_SOURCES = plugins/callchain/callchain.cpp \
	plugins/callchain/entries.cpp plugins/callchain/entries.h \
	plugins/callchain/spaces.cpp plugins/callchain/spaces.h \
	common/plugin/code-cache.h common/plugin/registers.h
plugins_callchain_callchain_la_LDFLAGS = $(plugin_ldflags)
plugins_callchain_callchain_la_LIBADD = $(arch_libraries)
