# SPDX-License-Identifier: MIT
if HAVE_PROTOZERO
plugin_LTLIBRARIES += plugins/pprof/pprof.la
plugins_pprof_pprof_la_SOURCES = \
	plugins/pprof/pprof.cpp plugins/pprof/profile-proto.h \
	plugins/pprof/locations.cpp plugins/pprof/locations.h
plugins_pprof_pprof_la_LDFLAGS = $(plugin_ldflags)
endif
TESTS += tests/plugins/pprof-test.py
EXTRA_DIST += tests/plugins/pprof-dump.go
