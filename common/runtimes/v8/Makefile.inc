# SPDX-License-Identifier: MIT
core_parts += common/libv8.la
common_libv8_la_SOURCES = \
	common/runtimes/v8/v8.cpp
