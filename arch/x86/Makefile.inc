# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += \
	arch/x86/util/decode.cpp \
	arch/x86/util/hooks.cpp \
	arch/x86/util/hooks.h \
	arch/x86/util/registers.h \
	arch/x86/util/stubs.cpp
arch_libarch_la_LIBADD += $(ZYDIS_LIBS)
