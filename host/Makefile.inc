# SPDX-License-Identifier: MIT
pkginclude_HEADERS += include/perfplug/host.h
EXTRA_DIST += host/api/exports.map host/dlfilter/exports.map

lib_LTLIBRARIES += host/libperfplug.la
host_libperfplug_la_SOURCES = \
	host/api/embedding.cpp \
	host/api/services.cpp \
	host/base/memory.cpp host/base/memory.h \
	host/base/messages.cpp host/base/messages.h \
	host/base/sized-struct.h \
	host/loader/command-line.cpp host/loader/command-line.h \
	host/loader/deep-binding.cpp host/loader/deep-binding.h \
	host/loader/help.cpp \
	host/loader/plugin-file.cpp host/loader/plugin-file.h \
	host/loader/plugin-list.cpp host/loader/plugin-list.h \
	host/loader/plugin.cpp host/loader/plugin.h \
	host/options/host-options.cpp \
	host/options/option-parser.cpp host/options/option-parser.h \
	host/options/options.cpp host/options/options.h \
	host/options/time-ranges.cpp host/options/time-ranges.h \
	host/output/output.cpp host/output/output.h \
	host/process/address-space.cpp host/process/address-space.h \
	host/process/guest-kernel.cpp host/process/guest-kernel.h \
	host/process/kernel-maps.cpp host/process/kernel-maps.h \
	host/process/link-maps.cpp host/process/link-maps.h \
	host/process/live-names.cpp host/process/live-names.h \
	host/process/modules.cpp host/process/modules.h \
	host/process/processes.cpp host/process/processes.h \
	host/process/remapped-text.cpp host/process/remapped-text.h \
	host/process/shared-map.h \
	host/process/threads.cpp host/process/threads.h \
	host/process/workspace.cpp host/process/workspace.h \
	host/session/abi-views.cpp host/session/abi-views.h \
	host/session/feed.cpp host/session/feed.h \
	host/session/pass.cpp host/session/pass.h \
	host/session/session.cpp host/session/session.h \
	host/session/sample-counts.cpp host/session/sample-counts.h \
	host/stacks/chain-builder.cpp host/stacks/chain-builder.h \
	host/stacks/chain-index.h \
	host/stacks/frame-classes.cpp host/stacks/frame-classes.h \
	host/stacks/frame-finder.cpp host/stacks/frame-finder.h \
	host/stacks/frames.cpp host/stacks/frames.h \
	host/stacks/recent-chains.h \
	host/stacks/repair-queue.cpp host/stacks/repair-queue.h \
	host/stacks/spans.cpp host/stacks/spans.h \
	host/stacks/sample-filter.cpp host/stacks/sample-filter.h \
	host/stacks/stack-filter.cpp host/stacks/stack-filter.h \
	host/stacks/stacks.cpp host/stacks/stacks.h \
	host/stacks/symbolizer.cpp host/stacks/symbolizer.h
# musl gives a thread 128 KiB of stack, unless the program or one of its libraries asks for more.
host_libperfplug_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,stack-size=8388608 \
	-Wl,--version-script=$(srcdir)/host/api/exports.map $(link_core) '-Wl,-rpath,$$ORIGIN/perfplug'
host_libperfplug_la_LIBADD = $(RE2_LIBS)

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = perfplug.pc

# The only rpaths are our own, which let the prefix be moved. perf loads the dlfilter through a link
# in its own folder, where $ORIGIN is of no use.
export LT_SYS_LIBRARY_PATH = $(libdir):
if RPATH
program_rpath = '-Wl,-rpath,$$ORIGIN/$(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')'
dlfilter_rpath = '-Wl,-rpath,$$ORIGIN/../..:$(libdir)'
endif

bin_PROGRAMS += perfplug
perfplug_SOURCES = host/cli/main.cpp
perfplug_LDFLAGS = $(program_rpath) -Wl,-rpath-link,common/.libs
perfplug_LDADD = host/libperfplug.la

dlfilterdir = $(pkglibdir)/dlfilter
dlfilter_LTLIBRARIES =
if HAVE_DLFILTER
dlfilter_LTLIBRARIES += host/dlfilter/perfplug.la
host_dlfilter_perfplug_la_SOURCES = host/dlfilter/dlfilter.cpp \
	host/dlfilter/interrupt.cpp host/dlfilter/interrupt.h \
	host/dlfilter/perf-options.cpp host/dlfilter/perf-options.h
host_dlfilter_perfplug_la_LDFLAGS = -module -avoid-version -shared $(dlfilter_rpath) \
	-Wl,--version-script=$(srcdir)/host/dlfilter/exports.map -Wl,host/.libs/libperfplug.so $(FMT_LIBS)
EXTRA_host_dlfilter_perfplug_la_DEPENDENCIES = host/libperfplug.la
endif

# Nobody else links to these, so their .la files are not kept.
installed_modules = $(DESTDIR)$(coredir)/libperfplug-core.la \
	$(addprefix $(DESTDIR)$(plugindir)/,$(notdir $(plugin_LTLIBRARIES))) \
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
TESTS += tests/host/live-names-test.py tests/host/sharing-test.py
EXTRA_DIST += tests/host/classes.c tests/host/live-names.c tests/host/mock-perf.c

if HAVE_CHECK
check_PROGRAMS += tests/host-test
TESTS += tests/host-test
tests_host_test_SOURCES = tests/host/parts-test.cpp host/base/memory.cpp \
	host/options/host-options.cpp host/options/option-parser.cpp host/options/options.cpp \
	host/process/address-space.cpp host/process/link-maps.cpp host/process/modules.cpp \
	host/stacks/frames.cpp
# Flags of its own keep its objects apart from libtool's.
tests_host_test_CXXFLAGS = $(AM_CXXFLAGS)
tests_host_test_LDADD = $(unit_test_libraries)
endif

# libperfplug looks for the core and for plugins beside itself, so the uninstalled one gets links there.
$(bin_PROGRAMS): | host/.libs/perfplug/libperfplug-core.so
host/.libs/perfplug/libperfplug-core.so: | common/libperfplug-core.la
	@$(MKDIR_P) $(@D) && ln -sf ../../../common/.libs/$(@F) $@
link_modules = $(MKDIR_P) host/.libs/perfplug/$(1) && for la in $(2); do \
	ln -sf ../../../../$$(dirname $$la)/.libs/$$(basename $$la .la).so host/.libs/perfplug/$(1); done
all-local: $(plugin_LTLIBRARIES) $(dlfilter_LTLIBRARIES)
	@$(call link_modules,plugins-$(PLUGIN_ABI),$(plugin_LTLIBRARIES))
	@$(call link_modules,dlfilter,$(dlfilter_LTLIBRARIES))
