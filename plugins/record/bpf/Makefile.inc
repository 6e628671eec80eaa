# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += plugins/record/libcopier.la
plugins_record_libcopier_la_SOURCES = \
	plugins/record/bpf/bpf-copier.cpp plugins/record/bpf/bpf-copier.h \
	plugins/record/bpf/copier-program.h plugins/record/bpf/copies.h \
	plugins/record/bpf/copy-pairing.cpp plugins/record/bpf/copy-pairing.h \
	plugins/record/bpf/copy-ring.cpp plugins/record/bpf/copy-ring.h \
	plugins/record/bpf/long-stacks.cpp plugins/record/bpf/long-stacks.h \
	plugins/record/bpf/recursion-limits.cpp plugins/record/bpf/recursion-limits.h \
	plugins/record/bpf/wait-tracer.h plugins/record/bpf/waits.h

copier_sources = plugins/record/bpf/copier.bpf.c plugins/record/bpf/kernel-types.h \
	plugins/record/bpf/frame-paths.bpf.h plugins/record/bpf/sampled-task.bpf.h \
	plugins/record/bpf/waits.bpf.h
EXTRA_DIST += $(copier_sources)
CLEANFILES += plugins/record/bpf/copier.o plugins/record/bpf/copier-text.inc

if HAVE_BPF_PROGRAM
plugins_record_libcopier_la_SOURCES += plugins/record/bpf/copier-program.cpp \
	plugins/record/bpf/loaded-object.h plugins/record/bpf/wait-tracer.cpp
BUILT_SOURCES += plugins/record/bpf/copier-text.inc
endif

# The object's BTF, which -g gives, names its files. They must not depend on where it is built.
# It becomes a string, since g++ takes most of a minute for a list of so many numbers.
plugins/record/bpf/copier-text.inc: $(copier_sources) plugins/record/bpf/copies.h plugins/record/bpf/waits.h \
		common/runtimes/frame-list.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cd $(srcdir) && $(CLANG) $(BPF_FLAGS) -g -O2 -Wall -I. \
		-fdebug-compilation-dir=. -c plugins/record/bpf/copier.bpf.c -o '$(abs_builddir)/$(@D)/copier.o'
	$(AM_V_at)od -An -v -tx1 $(@D)/copier.o | sed -e 's/ /\\x/g; s/.*/"&"/' \
		-e '1s|$$| // NOLINT(bugprone-string-literal-with-embedded-nul)|' >$@.new && mv $@.new $@

TESTS += tests/plugins/record-bpf-test.py
