# SPDX-License-Identifier: MIT
manual = $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/README.md $(srcdir)/NEWS $(srcdir)/docs/*.md $(srcdir)/docs/*.png \
	$(srcdir)/docs/arch/*.md $(srcdir)/docs/runtimes/*.md))
# What its pages link to is installed with it, at the same relative paths.
linked_from_manual := $(sort $(shell grep -oh '].\.\./[a-zA-Z0-9_./-]*' $(srcdir)/docs/*.md | cut -d/ -f2-))
nobase_dist_doc_DATA = $(manual) $(filter-out $(manual) $(dist_examples_DATA),$(linked_from_manual))
dist_man_MANS = docs/man/libperfplug.3
man_MANS = docs/man/perfplug.1
EXTRA_DIST += docs/man/perfplug.1.in docs/man/help-to-roff
CLEANFILES += docs/man/perfplug.1
TESTS += tests/docs-test.py
EXTRA_DIST += tests/viewers-test.py

# A cross build can't run the program, so its page only says how to get the options.
if CROSS_COMPILING
print_help = true
else
plugin_build_folders = $(addsuffix .libs,$(dir $(plugin_LTLIBRARIES)))
print_help = PERFPLUG_PLUGIN_PATH=$$(printf %s: $(plugin_build_folders)) $(srcdir)/docs/man/help-to-roff ./perfplug
endif

docs/man/perfplug.1: docs/man/perfplug.1.in docs/man/help-to-roff perfplug$(EXEEXT) $(plugin_LTLIBRARIES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(print_help) >$@.help && sed -e '/^[@]HELP@$$/{r $@.help' -e 'd}' \
		-e 's|[@]VERSION@|$(VERSION)|; s|[@]LIBDIR@|$(libdir)|g; s|[@]DOCDIR@|$(docdir)|' $< >$@ && rm $@.help
