# SPDX-License-Identifier: MIT
if HAVE_LIBTRACEEVENT
# What needs no host, for the tests too.
noinst_LTLIBRARIES += plugins/tracepoint/libformats.la
plugins_tracepoint_libformats_la_SOURCES = \
	plugins/tracepoint/condition.cpp \
	plugins/tracepoint/filter.cpp plugins/tracepoint/filter.h \
	plugins/tracepoint/formats.cpp plugins/tracepoint/formats.h \
	plugins/tracepoint/library-plugins.cpp plugins/tracepoint/library-plugins.h \
	plugins/tracepoint/payload.cpp plugins/tracepoint/payload.h \
	plugins/tracepoint/print-guard.cpp plugins/tracepoint/print-guard.h \
	plugins/tracepoint/printer.cpp plugins/tracepoint/printer.h \
	plugins/tracepoint/rehearsal.cpp plugins/tracepoint/rehearsal.h
plugins_tracepoint_libformats_la_LIBADD = $(LIBTRACEEVENT_LIBS)

plugin_LTLIBRARIES += plugins/tracepoint/tracepoint.la
plugins_tracepoint_tracepoint_la_SOURCES = \
	plugins/tracepoint/decoder.cpp plugins/tracepoint/decoder.h \
	plugins/tracepoint/off-cpu.cpp plugins/tracepoint/off-cpu.h \
	plugins/tracepoint/selection.cpp plugins/tracepoint/selection.h \
	plugins/tracepoint/tracepoint.cpp
plugins_tracepoint_tracepoint_la_LDFLAGS = $(plugin_ldflags)
plugins_tracepoint_tracepoint_la_LIBADD = plugins/tracepoint/libformats.la

plugin_LTLIBRARIES += plugins/tracepoint/events.la
plugins_tracepoint_events_la_SOURCES = plugins/tracepoint/events.cpp
plugins_tracepoint_events_la_LDFLAGS = $(plugin_ldflags)
plugins_tracepoint_events_la_LIBADD = plugins/tracepoint/libformats.la
endif

TESTS += tests/plugins/tracepoint-test.py tests/plugins/off-cpu-test.py
