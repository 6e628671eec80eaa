# SPDX-License-Identifier: MIT
if HAVE_NCURSESW
plugin_LTLIBRARIES += plugins/top/top.la
plugins_top_top_la_SOURCES = \
	plugins/top/activities.cpp plugins/top/activities.h \
	plugins/top/backlog.cpp plugins/top/backlog.h \
	plugins/top/browser.cpp plugins/top/browser.h \
	plugins/top/console.cpp plugins/top/console.h \
	plugins/top/helpers.cpp plugins/top/helpers.h \
	plugins/top/pages.cpp plugins/top/pages.h \
	plugins/top/settings.cpp plugins/top/settings.h \
	plugins/top/signals.cpp plugins/top/signals.h \
	plugins/top/top.cpp \
	plugins/top/transcript.cpp plugins/top/transcript.h \
	plugins/top/window.cpp plugins/top/window.h \
	plugins/top/terminal.cpp plugins/top/terminal.h
plugins_top_top_la_LDFLAGS = $(plugin_ldflags)
plugins_top_top_la_LIBADD = $(NCURSESW_LIBS)
endif
TESTS += tests/plugins/top-test.py tests/plugins/top-screen-test.py
