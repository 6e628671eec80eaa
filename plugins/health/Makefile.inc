# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/health/health.la
plugins_health_health_la_SOURCES = \
	plugins/health/health.cpp plugins/health/screen.h \
	plugins/health/screen.cpp
plugins_health_health_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/health-test.py tests/plugins/coverage-test.py
