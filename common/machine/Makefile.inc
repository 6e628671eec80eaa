# SPDX-License-Identifier: MIT
common_libcode_la_SOURCES += \
	common/machine/abi.h common/machine/arch.h common/machine/decoder.h \
	common/machine/frame-shape.h \
	common/machine/instruction.h
