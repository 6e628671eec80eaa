# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/check/check.la
plugins_check_check_la_SOURCES = \
	plugins/check/baseline.cpp plugins/check/baseline.h \
	plugins/check/breakdown.cpp plugins/check/breakdown.h \
	plugins/check/check.cpp \
	plugins/check/file-checker.cpp plugins/check/file-checker.h \
	plugins/check/inputs.cpp plugins/check/inputs.h \
	plugins/check/json.cpp plugins/check/json.h \
	plugins/check/printer.cpp plugins/check/printer.h \
	plugins/check/ranking.cpp plugins/check/ranking.h \
	plugins/check/suppressions.cpp plugins/check/suppressions.h \
	plugins/check/text-file.cpp plugins/check/text-file.h
plugins_check_check_la_LDFLAGS = $(plugin_ldflags)

TESTS += tests/plugins/check-test.py tests/plugins/check-verdicts-test.py
