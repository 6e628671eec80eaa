# SPDX-License-Identifier: MIT
EXTRA_DIST += common/plugin/entry.h common/plugin/first-event.h common/plugin/host.h \
	common/plugin/linked-files.h common/plugin/threads.h

noinst_LTLIBRARIES += common/libreport.la
common_libreport_la_SOURCES = \
	common/plugin/json.h common/plugin/sampled-events.h \
	common/plugin/labels.cpp common/plugin/labels.h \
	common/plugin/stack-health.cpp common/plugin/stack-health.h

noinst_LTLIBRARIES += common/libentries.la
common_libentries_la_SOURCES = \
	common/plugin/code-address.h common/plugin/code-cache.h common/plugin/registers.h \
	common/plugin/entries.cpp common/plugin/entries.h \
	common/plugin/jit-entries.cpp common/plugin/jit-entries.h
