# SPDX-License-Identifier: MIT
arch_libarch_la_SOURCES += arch/arm/util/hooks.cpp arch/arm/util/hooks.h
