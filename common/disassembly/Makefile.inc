# SPDX-License-Identifier: MIT
common_libbase_la_SOURCES += \
	common/disassembly/capstone.cpp common/disassembly/capstone.h \
	common/disassembly/disassembly.h
