# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/unwind/unwind.la
plugins_unwind_unwind_la_SOURCES = plugins/unwind/unwind.cpp
plugins_unwind_unwind_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/unwind-test.py
