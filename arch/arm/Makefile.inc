# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += arch/arm/util/abi.cpp arch/arm/util/abi.h arch/arm/util/disassemble.cpp
