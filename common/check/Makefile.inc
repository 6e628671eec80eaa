# SPDX-License-Identifier: MIT
core_parts += common/libcheck-job.la
common_libcheck_job_la_SOURCES = \
	common/check/address-set.h \
	common/check/callees.cpp common/check/callees.h \
	common/check/causes.cpp common/check/causes.h \
	common/check/check-job.h \
	common/check/functions.cpp common/check/functions.h \
	common/check/image.cpp common/check/image.h \
	common/check/kernel-table.cpp common/check/kernel-table.h \
	common/check/landing-pads.cpp common/check/landing-pads.h \
	common/check/link-register-check.cpp common/check/link-register-check.h \
	common/check/outcome.cpp common/check/outcome.h \
	common/check/report.cpp common/check/report.h \
	common/check/static-library.cpp common/check/static-library.h
