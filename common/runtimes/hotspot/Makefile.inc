# SPDX-License-Identifier: MIT
core_parts += common/libhotspot.la
common_libhotspot_la_SOURCES = \
	common/runtimes/hotspot/code-cache.cpp common/runtimes/hotspot/code-cache.h \
	common/runtimes/hotspot/code-path.cpp common/runtimes/hotspot/code-path.h \
	common/runtimes/hotspot/debug-streams.cpp common/runtimes/hotspot/debug-streams.h \
	common/runtimes/hotspot/hotspot.cpp \
	common/runtimes/hotspot/java-frames.cpp common/runtimes/hotspot/java-frames.h \
	common/runtimes/hotspot/java-names.cpp common/runtimes/hotspot/java-names.h \
	common/runtimes/hotspot/jvm.cpp common/runtimes/hotspot/jvm.h \
	common/runtimes/hotspot/methods.cpp common/runtimes/hotspot/methods.h \
	common/runtimes/hotspot/sites.cpp common/runtimes/hotspot/sites.h \
	common/runtimes/hotspot/stub-names.cpp common/runtimes/hotspot/stub-names.h \
	common/runtimes/hotspot/vm-structs.cpp common/runtimes/hotspot/vm-structs.h

TESTS += tests/common/runtimes/hotspot-test.py
