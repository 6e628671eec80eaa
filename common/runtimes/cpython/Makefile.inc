# SPDX-License-Identifier: MIT
core_parts += common/libcpython.la
common_libcpython_la_SOURCES = \
	common/runtimes/cpython/cpython.cpp
