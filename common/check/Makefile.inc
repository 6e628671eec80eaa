# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += common/libcheck-job.la
common_libcheck_job_la_SOURCES = \
	common/check/address-set.h \
	common/check/callees.cpp common/check/callees.h \
	common/check/causes.cpp common/check/causes.h \
	common/check/cfi-check.cpp common/check/cfi-check.h \
	common/check/check-job.h \
	common/check/functions.cpp common/check/functions.h \
	common/check/image.cpp common/check/image.h \
	common/check/landing-pads.cpp common/check/landing-pads.h \
	common/check/outcome.cpp common/check/outcome.h \
	common/check/parallel.h \
	common/check/report.cpp common/check/report.h \
	common/check/source-lines.cpp common/check/source-lines.h
