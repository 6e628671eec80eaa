# SPDX-License-Identifier: MIT
common_libprofile_la_SOURCES += common/process/child-process.cpp common/process/child-process.h
