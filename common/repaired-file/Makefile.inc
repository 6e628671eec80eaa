# SPDX-License-Identifier: MIT
common_libperf_data_la_SOURCES += \
	common/repaired-file/live-name-writer.cpp common/repaired-file/live-name-writer.h \
	common/repaired-file/repaired-copy.cpp common/repaired-file/repaired-copy.h \
	common/repaired-file/repaired-header.cpp common/repaired-file/repaired-header.h \
	common/repaired-file/sampled-code.cpp common/repaired-file/sampled-code.h \
	common/repaired-file/sample-rewriter.cpp common/repaired-file/sample-rewriter.h
