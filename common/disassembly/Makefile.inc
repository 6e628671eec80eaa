# SPDX-License-Identifier: MIT
core_parts += common/libdisassembly.la
common_libdisassembly_la_SOURCES = \
	common/disassembly/capstone.cpp common/disassembly/capstone.h \
	common/disassembly/disassembly.h
