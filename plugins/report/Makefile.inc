# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/report/report.la
plugins_report_report_la_SOURCES = plugins/report/report.cpp \
	plugins/report/call-tree.cpp plugins/report/call-tree.h \
	plugins/report/changes.cpp plugins/report/changes.h \
	plugins/report/wall-time.cpp plugins/report/wall-time.h \
	plugins/report/wall-view.cpp plugins/report/wall-view.h \
	plugins/report/noise.cpp plugins/report/noise.h \
	plugins/report/views.cpp plugins/report/views.h \
	plugins/report/settings.cpp plugins/report/settings.h \
	plugins/report/subject-columns.cpp plugins/report/subject-columns.h
plugins_report_report_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/languages-test.py tests/plugins/wall-time-test.py
TESTS += tests/plugins/report-test.py tests/plugins/report-diff-test.py \
	tests/plugins/report-terminal-test.py
