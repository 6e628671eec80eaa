# SPDX-License-Identifier: MIT
core_parts += common/libruntimes.la
common_libruntimes_la_SOURCES = \
	common/runtimes/frame-list.h common/runtimes/frame-reader.h common/runtimes/function-table.h \
	common/runtimes/function-ranges.cpp common/runtimes/function-ranges.h \
	common/runtimes/interpreter-reader.h common/runtimes/loaded-runtime.h \
	common/runtimes/late-copy.cpp common/runtimes/late-copy.h \
	common/runtimes/live-name.cpp common/runtimes/live-name.h \
	common/runtimes/process-memory.cpp common/runtimes/process-memory.h \
	common/runtimes/runtime.cpp common/runtimes/runtime.h \
	common/runtimes/plain-interpreter.h common/runtimes/wait-rules.h \
	common/runtimes/bash/bash.cpp \
	common/runtimes/beam/beam.cpp \
	common/runtimes/coreclr/coreclr.cpp \
	common/runtimes/deno/deno.cpp \
	common/runtimes/go/go.cpp common/runtimes/go/go-pclntab.cpp common/runtimes/go/go-pclntab.h \
	common/runtimes/go/go-module.cpp common/runtimes/go/go-module.h \
	common/runtimes/julia/julia.cpp \
	common/runtimes/lua/lua.cpp \
	common/runtimes/luajit/luajit.cpp \
	common/runtimes/perl/perl.cpp \
	common/runtimes/r/r.cpp \
	common/runtimes/rust/rust.cpp \
	common/runtimes/tcl/tcl.cpp

include common/runtimes/cpython/Makefile.inc
include common/runtimes/hotspot/Makefile.inc
include common/runtimes/php/Makefile.inc
include common/runtimes/ruby/Makefile.inc
include common/runtimes/v8/Makefile.inc

EXTRA_DIST += tests/common/runtimes/damaged-reads.c
TESTS += tests/common/runtimes/damage-test.py
TESTS += tests/common/runtimes/go-test.py tests/common/runtimes/programs-test.py
