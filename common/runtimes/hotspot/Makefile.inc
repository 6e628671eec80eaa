# SPDX-License-Identifier: MIT
core_parts += common/libhotspot.la
common_libhotspot_la_SOURCES = \
	common/runtimes/hotspot/hotspot.cpp
