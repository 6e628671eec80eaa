# SPDX-License-Identifier: MIT
common_libcode_la_SOURCES += \
	common/analysis/body.cpp common/analysis/body.h \
	common/analysis/dataflow.h \
	common/analysis/generated-function.cpp common/analysis/generated-function.h \
	common/analysis/shape-tracer.cpp common/analysis/shape-tracer.h \
	common/analysis/traced-frame.cpp common/analysis/traced-frame.h \
	common/analysis/worklist.h
