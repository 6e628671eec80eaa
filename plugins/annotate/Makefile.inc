# SPDX-License-Identifier: MIT
plugin_LTLIBRARIES += plugins/annotate/annotate.la
plugins_annotate_annotate_la_SOURCES = plugins/annotate/annotate.cpp \
	plugins/annotate/views.cpp plugins/annotate/views.h \
	plugins/annotate/listing.cpp plugins/annotate/listing.h \
	plugins/annotate/machine-code.cpp plugins/annotate/machine-code.h \
	plugins/annotate/source-checksums.cpp plugins/annotate/source-checksums.h \
	plugins/annotate/source-file.cpp
plugins_annotate_annotate_la_LDFLAGS = $(plugin_ldflags)
TESTS += tests/plugins/annotate-test.py
