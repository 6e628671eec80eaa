# SPDX-License-Identifier: MIT
common_libperf_data_la_SOURCES += \
	common/output/overwrite-guard.cpp common/output/overwrite-guard.h \
	common/output/pending-file.cpp common/output/pending-file.h
