# SPDX-License-Identifier: MIT
core_parts += common/libruntimes.la
common_libruntimes_la_SOURCES = \
	common/runtimes/function-table.h \
	common/runtimes/runtime.cpp common/runtimes/runtime.h \
	common/runtimes/beam.cpp \
	common/runtimes/cpython.cpp \
	common/runtimes/go.cpp common/runtimes/go-pclntab.cpp common/runtimes/go-pclntab.h \
	common/runtimes/go-module.cpp common/runtimes/go-module.h \
	common/runtimes/hotspot.cpp \
	common/runtimes/luajit.cpp \
	common/runtimes/perl.cpp \
	common/runtimes/rust.cpp \
	common/runtimes/coreclr.cpp \
	common/runtimes/v8.cpp

TESTS += tests/common/runtimes/go-test.py tests/common/runtimes/programs-test.py
