# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/flamegraph/flamegraph.la
plugins_flamegraph_flamegraph_la_SOURCES = \
	plugins/flamegraph/flamegraph.cpp \
	plugins/flamegraph/graph.cpp \
	plugins/flamegraph/graph.h \
	plugins/flamegraph/packed-graph.cpp plugins/flamegraph/packed-graph.h \
	plugins/flamegraph/path-tree.cpp plugins/flamegraph/path-tree.h \
	plugins/flamegraph/sample-log.cpp plugins/flamegraph/sample-log.h \
	plugins/flamegraph/thread-groups.cpp plugins/flamegraph/thread-groups.h \
	plugins/flamegraph/graph-builder.cpp plugins/flamegraph/graph-builder.h \
	plugins/flamegraph/html.cpp plugins/flamegraph/svg.cpp
plugins_flamegraph_flamegraph_la_LDFLAGS = $(plugin_ldflags)

flamegraph_page = plugins/flamegraph/page/page.html \
	$(addprefix plugins/flamegraph/page/,colours.css layout.css bars.js box.js cells.js changes.js \
		column.js details.js graph.js health.js keys.js lane.js lanes.js legend.js main.js menus.js model.js \
		names.js page.js painter.js palette.js pane.js pointer.js profile.js samples.js \
		search.js stacks.js states.js status.js table-columns.js table.js text.js threads.js \
		timeline.js tooltip.js view.js)
EXTRA_DIST += $(flamegraph_page) plugins/flamegraph/embed.awk \
	plugins/flamegraph/page/browser.d.ts plugins/flamegraph/page/jsconfig.json
CLEANFILES += plugins/flamegraph/page.inc

plugins/flamegraph/page.inc: $(flamegraph_page) plugins/flamegraph/embed.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/plugins/flamegraph/embed.awk $< >$@.new && mv $@.new $@
BUILT_SOURCES += plugins/flamegraph/page.inc

TESTS += tests/plugins/flamegraph-test.py tests/plugins/flamegraph-page-test.py \
	tests/plugins/flamegraph-views-test.py tests/plugins/flamegraph-lanes-test.py
