# SPDX-License-Identifier: MIT
common_libbase_la_SOURCES += common/plugin/define-plugin.h common/plugin/host.h \
	common/plugin/linked-files.h common/plugin/recording.h \
	common/plugin/index.h common/plugin/job.cpp common/plugin/job.h
