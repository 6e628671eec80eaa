# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += common/liboutput.la
common_liboutput_la_SOURCES = \
	common/output/overwrite-guard.cpp common/output/overwrite-guard.h \
	common/output/pending-file.cpp common/output/pending-file.h
