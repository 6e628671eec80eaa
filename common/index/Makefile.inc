# SPDX-License-Identifier: MIT
core_parts += common/libcode.la
common_libcode_la_SOURCES = \
	common/index/binary-index.cpp common/index/binary-index.h \
	common/index/discovery.cpp common/index/discovery.h \
	common/index/c-interface.cpp common/index/link-map.h \
	common/index/functions.cpp common/index/functions.h \
	common/index/given-up.h \
	common/index/links.cpp common/index/links.h \
	common/index/references.cpp \
	common/index/roots.cpp \
	common/index/shapes.cpp \
	common/index/task-starts.cpp
