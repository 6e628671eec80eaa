# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/repair/repair.la
plugins_repair_repair_la_SOURCES = plugins/repair/repair.cpp
plugins_repair_repair_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/code-names-test.py
TESTS += tests/plugins/repair-test.py
