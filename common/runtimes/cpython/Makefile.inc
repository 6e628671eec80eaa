# SPDX-License-Identifier: MIT
core_parts += common/libcpython.la
common_libcpython_la_SOURCES = \
	common/runtimes/cpython/cpython.cpp common/runtimes/cpython/known-layouts.h \
	common/runtimes/cpython/layout.cpp common/runtimes/cpython/layout.h \
	common/runtimes/cpython/line-table.cpp common/runtimes/cpython/line-table.h \
	common/runtimes/cpython/loop-code.cpp common/runtimes/cpython/loop-code.h \
	common/runtimes/cpython/objects.cpp common/runtimes/cpython/objects.h \
	common/runtimes/cpython/reader.cpp common/runtimes/cpython/reader.h \
	common/runtimes/cpython/thread-states.cpp common/runtimes/cpython/thread-states.h

TESTS += tests/common/runtimes/cpython-test.py
