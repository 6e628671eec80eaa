# SPDX-License-Identifier: MIT
core_parts += common/libphp.la
common_libphp_la_SOURCES = \
	common/runtimes/php/opcache-frames.cpp common/runtimes/php/opcache-frames.h \
	common/runtimes/php/php-functions.cpp common/runtimes/php/php-functions.h \
	common/runtimes/php/php-layout.cpp common/runtimes/php/php-layout.h \
	common/runtimes/php/php-reader.cpp common/runtimes/php/php-reader.h \
	common/runtimes/php/php.cpp

TESTS += tests/common/runtimes/php-test.py
