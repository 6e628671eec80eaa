# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/health/health.la
plugins_health_health_la_SOURCES = \
	plugins/health/health.cpp plugins/health/diagnosis.h \
	plugins/health/json.cpp plugins/health/remedies.cpp plugins/health/screen.cpp \
	plugins/health/runtime-shares.cpp plugins/health/unnamed.cpp
plugins_health_health_la_LDFLAGS = $(plugin_ldflags)
plugins_health_health_la_LIBADD = common/libreport.la common/libentries.la $(arch_libraries)
TESTS += tests/plugins/health-test.py tests/plugins/coverage-test.py
