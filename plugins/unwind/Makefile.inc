# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += plugins/unwind/librules.la
plugins_unwind_librules_la_SOURCES = plugins/unwind/machine.h \
	plugins/unwind/expression.cpp plugins/unwind/expression.h \
	plugins/unwind/rule.cpp plugins/unwind/rule.h

plugin_LTLIBRARIES += plugins/unwind/unwind.la
plugins_unwind_unwind_la_SOURCES = plugins/unwind/unwind.cpp \
	plugins/unwind/chain-join.cpp plugins/unwind/chain-join.h \
	plugins/unwind/live-code.cpp plugins/unwind/live-code.h \
	plugins/unwind/walker.cpp plugins/unwind/walker.h plugins/unwind/frame-pointer-steps.cpp \
	plugins/unwind/shared-frame-steps.cpp
plugins_unwind_unwind_la_LDFLAGS = $(plugin_ldflags)
plugins_unwind_unwind_la_LIBADD = plugins/unwind/librules.la
TESTS += tests/plugins/unwind-test.py

if HAVE_CHECK
check_PROGRAMS += tests/unwind-rule-test
TESTS += tests/unwind-rule-test
tests_unwind_rule_test_SOURCES = tests/plugins/unwind-rule-test.cpp
tests_unwind_rule_test_LDADD = plugins/unwind/librules.la $(assembled_libraries)
endif
