# SPDX-License-Identifier: MIT
pkginclude_HEADERS += include/perfplug/host.h
EXTRA_DIST += host/exports.map host/dlfilter/exports.map

lib_LTLIBRARIES += host/libperfplug.la
host_libperfplug_la_SOURCES = \
	host/address-space.cpp host/address-space.h \
	host/chain-builder.cpp host/chain-builder.h \
	host/chain-index.h \
	host/command-line.cpp host/command-line.h \
	host/deep-binding.cpp host/deep-binding.h \
	host/embedding.cpp \
	host/feed.cpp host/feed.h \
	host/filters.cpp host/filters.h \
	host/frame-finder.cpp host/frame-finder.h \
	host/frames.cpp host/frames.h \
	host/guest-kernel.cpp host/guest-kernel.h \
	host/help.cpp host/help.h \
	host/kernel-maps.cpp host/kernel-maps.h \
	host/memory.cpp host/memory.h \
	host/messages.cpp host/messages.h \
	host/options.cpp host/options.h \
	host/output.cpp host/output.h \
	host/overwrite-guard.cpp host/overwrite-guard.h \
	host/pending-file.cpp host/pending-file.h \
	host/plugin-file.cpp host/plugin-file.h \
	host/plugin-inspection.cpp host/plugin-inspection.h \
	host/plugin.cpp host/plugin.h \
	host/recording.cpp host/recording.h \
	host/remapped-text.cpp host/remapped-text.h \
	host/run.cpp host/run.h \
	host/services.cpp \
	host/session.cpp host/session.h \
	host/shared-map.h \
	host/sized-struct.h \
	host/stack-filter.cpp host/stack-filter.h \
	host/stacks.cpp host/stacks.h \
	host/symbolizer.cpp host/symbolizer.h \
	host/threads.cpp host/threads.h \
	host/time-ranges.cpp host/time-ranges.h
host_libperfplug_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 \
	-Wl,--version-script=$(srcdir)/host/exports.map
host_libperfplug_la_LIBADD = $(arch_libraries) common/libperf-data.la common/libsymbols.la -ldl \
	$(RE2_LIBS)

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = perfplug.pc

# The only rpath is our own, which lets the prefix be moved. perf loads the dlfilter through a link
# in its own folder, where $ORIGIN is of no use.
export LT_SYS_LIBRARY_PATH = $(libdir):
if RPATH
program_rpath = '-Wl,-rpath,$$ORIGIN/$(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')'
dlfilter_rpath = '-Wl,-rpath,$$ORIGIN/../..:$(libdir)'
endif

bin_PROGRAMS += perfplug
perfplug_SOURCES = host/cli/main.cpp
perfplug_LDFLAGS = $(AM_LDFLAGS) $(program_rpath)
perfplug_LDADD = host/libperfplug.la

dlfilterdir = $(pkglibdir)/dlfilter
dlfilter_LTLIBRARIES =
if HAVE_DLFILTER
dlfilter_LTLIBRARIES += host/dlfilter/perfplug.la
host_dlfilter_perfplug_la_SOURCES = host/dlfilter/dlfilter.cpp \
	host/dlfilter/interrupt.cpp host/dlfilter/interrupt.h \
	host/dlfilter/perf-options.cpp host/dlfilter/perf-options.h
host_dlfilter_perfplug_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared $(dlfilter_rpath) \
	-Wl,--version-script=$(srcdir)/host/dlfilter/exports.map -Wl,host/.libs/libperfplug.so
# Given libperfplug.la here, libtool would link again at each install, in the build folder.
host_dlfilter_perfplug_la_LIBADD = common/libbase.la
EXTRA_host_dlfilter_perfplug_la_DEPENDENCIES = host/libperfplug.la
endif

# Nothing links to a module, so its .la file is not kept.
installed_modules = $(addprefix $(DESTDIR)$(plugindir)/,$(notdir $(plugin_LTLIBRARIES))) \
	$(addprefix $(DESTDIR)$(dlfilterdir)/,$(notdir $(dlfilter_LTLIBRARIES)))
install-data-hook:
	rm -f $(installed_modules)
if LINK_DLFILTER
	$(MKDIR_P) '$(DESTDIR)$(perf_dlfiltersdir)'
	ln -sf '$(dlfilterdir)/perfplug.so' '$(DESTDIR)$(perf_dlfiltersdir)'
endif
uninstall-local:
	rm -f $(installed_modules:.la=.so)
if LINK_DLFILTER
	rm -f '$(DESTDIR)$(perf_dlfiltersdir)/perfplug.so'
endif

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = host/cli/completion/perfplug
TESTS += tests/host/completion-test.py

TESTS += tests/host/address-space-test.py tests/host/crowds-test.py tests/host/dlfilter-test.py \
	tests/host/filters-test.py tests/host/jobs-test.py tests/host/limits-test.py \
	tests/host/loader-test.py tests/host/output-test.py tests/host/stack-filter-test.py
EXTRA_DIST += tests/host/mock-perf.c

# libperfplug looks for plugins beside itself, so the uninstalled one gets links there.
link_modules = $(MKDIR_P) host/.libs/perfplug/$(1) && for la in $(2); do \
	ln -sf ../../../../$$(dirname $$la)/.libs/$$(basename $$la .la).so host/.libs/perfplug/$(1); done
all-local: $(plugin_LTLIBRARIES) $(dlfilter_LTLIBRARIES)
	@$(call link_modules,plugins,$(plugin_LTLIBRARIES))
	@$(call link_modules,dlfilter,$(dlfilter_LTLIBRARIES))
