# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/flamegraph/flamegraph.la
plugins_flamegraph_flamegraph_la_SOURCES = \
	plugins/flamegraph/flamegraph.cpp plugins/flamegraph/graph.h \
	plugins/flamegraph/graph-builder.cpp plugins/flamegraph/graph-builder.h \
	plugins/flamegraph/html.cpp plugins/flamegraph/svg.cpp
plugins_flamegraph_flamegraph_la_LDFLAGS = $(plugin_ldflags)
plugins_flamegraph_flamegraph_la_LIBADD = common/libreport.la common/libbase.la

flamegraph_page = plugins/flamegraph/page/page.html \
	$(addprefix plugins/flamegraph/page/,colours.css layout.css box.js graph.js health.js main.js \
		menus.js palette.js profile.js table.js text.js tooltip.js)
EXTRA_DIST += $(flamegraph_page) plugins/flamegraph/page/jsconfig.json plugins/flamegraph/embed.awk
CLEANFILES += plugins/flamegraph/page.inc

plugins/flamegraph/page.inc: $(flamegraph_page) plugins/flamegraph/embed.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/plugins/flamegraph/embed.awk $< >$@.new && mv $@.new $@
BUILT_SOURCES += plugins/flamegraph/page.inc

TESTS += tests/plugins/flamegraph-test.py tests/plugins/flamegraph-page-test.py
EXTRA_DIST += tests/support/browser.py tests/support/scene.c tests/support/scene.py
