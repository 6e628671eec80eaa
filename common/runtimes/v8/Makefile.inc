# SPDX-License-Identifier: MIT
core_parts += common/libv8.la
common_libv8_la_SOURCES = \
	common/runtimes/v8/code.cpp common/runtimes/v8/code.h \
	common/runtimes/v8/code-cache.cpp common/runtimes/v8/code-cache.h \
	common/runtimes/v8/code-map.cpp common/runtimes/v8/code-map.h \
	common/runtimes/v8/functions.cpp common/runtimes/v8/functions.h \
	common/runtimes/v8/heap.cpp common/runtimes/v8/heap.h \
	common/runtimes/v8/layout.cpp common/runtimes/v8/layout.h \
	common/runtimes/v8/leaf.cpp common/runtimes/v8/leaf.h \
	common/runtimes/v8/source-text.cpp common/runtimes/v8/source-text.h \
	common/runtimes/v8/tables.cpp common/runtimes/v8/tables.h \
	common/runtimes/v8/v8.cpp common/runtimes/v8/v8.h \
	common/runtimes/v8/maglev.cpp common/runtimes/v8/stack-reader.cpp

TESTS += tests/common/runtimes/v8-test.py
