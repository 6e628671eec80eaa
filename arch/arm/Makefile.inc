# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += arch/arm/util/abi.cpp arch/arm/util/abi.h
arch_libdisassemblers_la_SOURCES += arch/arm/util/disassemble.cpp arch/arm/util/disassemble.h
