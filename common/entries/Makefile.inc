# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += common/libentries.la
common_libentries_la_SOURCES = \
	common/entries/code-address.h \
	common/entries/code-cache.cpp common/entries/code-cache.h \
	common/entries/entries.cpp common/entries/entries.h \
	common/entries/jit-entries.cpp common/entries/jit-entries.h
