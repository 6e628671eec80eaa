# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/callchain/callchain.la
plugins_callchain_callchain_la_SOURCES = plugins/callchain/callchain.cpp \
	plugins/callchain/plans.cpp plugins/callchain/plans.h \
	plugins/callchain/spaces.cpp plugins/callchain/spaces.h \
	plugins/callchain/suspects.cpp plugins/callchain/suspects.h
plugins_callchain_callchain_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/callchain-test.py tests/plugins/evidence-test.py tests/plugins/roots-test.py
