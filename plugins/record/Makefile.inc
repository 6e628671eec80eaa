# SPDX-License-Identifier: MIT
# What needs no host, for the tests too.
noinst_LTLIBRARIES += plugins/record/libsampling.la
plugins_record_libsampling_la_SOURCES = \
	plugins/record/proc-files.cpp plugins/record/proc-files.h \
	plugins/record/sampling.cpp plugins/record/sampling.h

plugin_LTLIBRARIES += plugins/record/record.la
plugins_record_record_la_SOURCES = \
	plugins/record/build-id-cache.cpp plugins/record/build-id-cache.h \
	plugins/record/capture.cpp plugins/record/capture.h \
	plugins/record/child-process.cpp plugins/record/child-process.h \
	plugins/record/jvm.cpp plugins/record/jvm.h \
	plugins/record/live-binaries.cpp plugins/record/live-binaries.h \
	plugins/record/live-jit-maps.cpp plugins/record/live-jit-maps.h \
	plugins/record/output-file.cpp plugins/record/output-file.h \
	plugins/record/perf-process.cpp plugins/record/perf-process.h \
	plugins/record/perf-start.cpp plugins/record/perf-start.h \
	plugins/record/record.cpp \
	plugins/record/recorder.cpp plugins/record/recorder.h \
	plugins/record/request.cpp plugins/record/request.h \
	plugins/record/runtime-settings.cpp plugins/record/runtime-settings.h \
	plugins/record/sleeps.cpp plugins/record/sleeps.h \
	plugins/record/stop-signals.cpp plugins/record/stop-signals.h \
	plugins/record/supervisor.cpp plugins/record/supervisor.h \
	plugins/record/workload.cpp plugins/record/workload.h
plugins_record_record_la_LDFLAGS = $(plugin_ldflags)
plugins_record_record_la_LIBADD = plugins/record/libsampling.la common/librepaired-file.la \
	common/libreport.la common/libperf-data.la common/libsymbols.la $(arch_libraries)

TESTS += tests/plugins/record-test.py tests/plugins/record-mock-test.py
EXTRA_DIST += tests/data/record

if HAVE_CHECK
check_PROGRAMS += tests/record-sampling-test
TESTS += tests/record-sampling-test
tests_record_sampling_test_SOURCES = tests/plugins/record-sampling-test.cpp
tests_record_sampling_test_LDADD = plugins/record/libsampling.la common/libbase.la tests/libunit-test.la
endif
