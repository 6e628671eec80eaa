# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += common/libcode.la
common_libcode_la_SOURCES = \
	common/code/arch.h common/code/frame-rule.h common/code/frame-shape.h \
	common/code/given-up.h common/code/instruction.h \
	common/code/body.cpp common/code/body.h \
	common/code/call-paths.cpp common/code/call-paths.h \
	common/code/entrances.cpp common/code/entrances.h \
	common/code/frame-records.cpp common/code/frame-records.h \
	common/code/part.cpp common/code/part.h \
	common/code/process-code.cpp common/code/process-code.h \
	common/code/closure-callers.cpp \
	common/code/code.cpp common/code/code.h \
	common/code/frame-rows.cpp common/code/frame-rows.h \
	common/code/functions.cpp common/code/functions.h \
	common/code/links.cpp common/code/links.h \
	common/code/discovery.cpp common/code/discovery.h \
	common/code/jit-links.cpp common/code/jit-links.h \
	common/code/shape-tracer.cpp common/code/shape-tracer.h \
	common/code/traced-frame.cpp common/code/traced-frame.h \
	common/code/references.cpp common/code/roots.cpp common/code/shapes.cpp \
	common/code/task-starts.cpp
