# SPDX-License-Identifier: MIT
common_libcode_la_SOURCES += \
	common/repair/call-paths.cpp common/repair/call-paths.h \
	common/repair/closure-callers.cpp \
	common/repair/code-address.h \
	common/repair/frame-examiner.cpp common/repair/frame-examiner.h \
	common/repair/frame-records.cpp common/repair/frame-records.h \
	common/repair/jit-examiner.cpp common/repair/jit-examiner.h \
	common/repair/jit-links.cpp common/repair/jit-links.h \
	common/repair/pointer-targets.cpp common/repair/pointer-targets.h \
	common/repair/process-code.cpp common/repair/process-code.h \
	common/repair/subchain.cpp common/repair/subchain.h
