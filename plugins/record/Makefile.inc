# SPDX-License-Identifier: MIT
# What needs no host, for the tests too.
noinst_LTLIBRARIES += plugins/record/libsampling.la
plugins_record_libsampling_la_SOURCES = \
	plugins/record/proc-files.cpp plugins/record/proc-files.h \
	plugins/record/prompt-thread.cpp plugins/record/prompt-thread.h \
	plugins/record/sampler/cpus.cpp plugins/record/sampler/cpus.h \
	plugins/record/sampler/generic-events.cpp plugins/record/sampler/generic-events.h \
	plugins/record/sampler/time-ledger.cpp plugins/record/sampler/time-ledger.h \
	plugins/record/sampling.cpp plugins/record/sampling.h \
	plugins/record/wall/sleeper-watch.cpp plugins/record/wall/sleeper-watch.h \
	plugins/record/wall/wall-ledger.cpp plugins/record/wall/wall-ledger.h

noinst_LTLIBRARIES += plugins/record/liblive.la
plugins_record_liblive_la_SOURCES = \
	plugins/record/live/frame-exchange.cpp plugins/record/live/frame-exchange.h \
	plugins/record/live/live-interpreter.cpp plugins/record/live/live-interpreter.h \
	plugins/record/live/live-process.cpp plugins/record/live/live-process.h \
	plugins/record/live/live-processes.cpp plugins/record/live/live-processes.h \
	plugins/record/live/live-unwinder.cpp plugins/record/live/live-unwinder.h \
	plugins/record/live/loop-calls.cpp plugins/record/live/loop-calls.h \
	plugins/record/live/run-merge.cpp plugins/record/live/run-merge.h \
	plugins/record/live/running-memory.cpp plugins/record/live/running-memory.h

include plugins/record/bpf/Makefile.inc

noinst_LTLIBRARIES += plugins/record/libjit.la
plugins_record_libjit_la_SOURCES = \
	plugins/record/jit/code-list.cpp plugins/record/jit/code-list.h \
	plugins/record/jit/growing-file.cpp plugins/record/jit/growing-file.h \
	plugins/record/jit/jit-files.cpp plugins/record/jit/jit-files.h \
	plugins/record/jit/jit-process.cpp plugins/record/jit/jit-process.h \
	plugins/record/jit/jit-processes.cpp plugins/record/jit/jit-processes.h \
	plugins/record/jit/jitdump-format.cpp plugins/record/jit/perf-map-format.cpp \
	plugins/record/jit/sample-clock.cpp plugins/record/jit/sample-clock.h

plugin_LTLIBRARIES += plugins/record/record.la
plugins_record_record_la_SOURCES = \
	plugins/record/build-id-cache.cpp plugins/record/build-id-cache.h \
	plugins/record/capture.cpp plugins/record/capture.h \
	plugins/record/child-process.cpp plugins/record/child-process.h \
	plugins/record/closing-words.cpp plugins/record/closing-words.h \
	plugins/record/live-binaries.cpp plugins/record/live-binaries.h \
	plugins/record/output-file.cpp plugins/record/output-file.h \
	plugins/record/perf-process.cpp plugins/record/perf-process.h \
	plugins/record/record.cpp \
	plugins/record/remedies.cpp plugins/record/remedies.h \
	plugins/record/request.cpp plugins/record/request.h \
	plugins/record/restater.cpp plugins/record/restater.h \
	plugins/record/runtime-flags.cpp plugins/record/runtime-flags.h \
	plugins/record/runtime-watch.cpp plugins/record/runtime-watch.h \
	plugins/record/sampler/collector.cpp plugins/record/sampler/collector.h \
	plugins/record/sampler/existing-kernel.cpp \
	plugins/record/sampler/existing-tasks.cpp \
	plugins/record/sampler/open-events.cpp plugins/record/sampler/open-events.h \
	plugins/record/sampler/plan.cpp plugins/record/sampler/plan.h \
	plugins/record/sampler/prologue.h \
	plugins/record/sampler/record-maker.cpp plugins/record/sampler/record-maker.h \
	plugins/record/sampler/record-queue.cpp plugins/record/sampler/record-queue.h \
	plugins/record/sampler/ring.cpp plugins/record/sampler/ring.h \
	plugins/record/sampler/sampler.cpp plugins/record/sampler/sampler.h \
	plugins/record/sampler/settings.cpp plugins/record/sampler/settings.h \
	plugins/record/sampler/stack-tops.cpp plugins/record/sampler/stack-tops.h \
	plugins/record/sampler/stream-header.cpp \
	plugins/record/sampler/switch-watch.cpp plugins/record/sampler/switch-watch.h \
	plugins/record/source.cpp plugins/record/source.h \
	plugins/record/stop-signals.cpp plugins/record/stop-signals.h \
	plugins/record/supervisor.cpp plugins/record/supervisor.h \
	plugins/record/wall/blocked-thread.cpp plugins/record/wall/blocked-thread.h \
	plugins/record/wall/sleeper-reader.cpp plugins/record/wall/sleeper-reader.h \
	plugins/record/wall/wait-collector.cpp plugins/record/wall/wait-collector.h \
	plugins/record/wall/wall-writer.cpp plugins/record/wall/wall-writer.h \
	plugins/record/wall/system-calls.h plugins/record/wall/told-names.h
plugins_record_record_la_LDFLAGS = $(plugin_ldflags)
plugins_record_record_la_LIBADD = plugins/record/libcopier.la plugins/record/liblive.la \
	plugins/record/libjit.la plugins/record/libsampling.la
if HAVE_LIBBPF
plugins_record_record_la_LIBADD += common/libbpf-utils.la
endif

TESTS += tests/plugins/switch-output-test.py tests/plugins/record-wall-test.py
TESTS += tests/plugins/record-test.py tests/plugins/record-mock-test.py \
	tests/plugins/record-sampler-test.py tests/plugins/record-jit-test.py

if HAVE_CHECK
check_PROGRAMS += tests/record-sampling-test
TESTS += tests/record-sampling-test
tests_record_sampling_test_SOURCES = tests/plugins/record-sampling-test.cpp \
	tests/plugins/record-ledger-test.cpp tests/plugins/record-wall-ledger-test.cpp
tests_record_sampling_test_LDADD = plugins/record/libsampling.la $(unit_test_libraries)
endif
