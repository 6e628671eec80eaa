# SPDX-License-Identifier: MIT
core_parts += common/libelf-reader.la
common_libelf_reader_la_SOURCES = \
	common/elf/cfi.cpp common/elf/cfi.h \
	common/elf/elf-file.cpp common/elf/elf-file.h \
	common/elf/file-image.cpp common/elf/file-image.h \
	common/elf/frame-entries.cpp common/elf/frame-entries.h \
	common/elf/open-cfi.cpp common/elf/open-cfi.h \
	common/elf/relocate.cpp common/elf/relocate.h
