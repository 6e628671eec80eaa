# SPDX-License-Identifier: MIT
common_libbase_la_SOURCES += common/plugin/define-plugin.h common/plugin/host.h \
	common/plugin/dump-size.h common/plugin/live-recording.h common/plugin/losses.h \
	common/plugin/linked-files.h common/plugin/registers.h common/plugin/sampled-events.h \
	common/plugin/index.h common/plugin/job.cpp common/plugin/job.h
