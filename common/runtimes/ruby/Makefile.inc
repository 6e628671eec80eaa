# SPDX-License-Identifier: MIT
core_parts += common/libruby.la
common_libruby_la_SOURCES = \
	common/runtimes/ruby/ruby-classes.cpp common/runtimes/ruby/ruby-classes.h \
	common/runtimes/ruby/ruby-globals.cpp common/runtimes/ruby/ruby-globals.h \
	common/runtimes/ruby/ruby-iseq.cpp common/runtimes/ruby/ruby-iseq.h \
	common/runtimes/ruby/ruby-layout.cpp common/runtimes/ruby/ruby-layout.h \
	common/runtimes/ruby/ruby-loop.cpp common/runtimes/ruby/ruby-loop.h \
	common/runtimes/ruby/ruby-names.cpp common/runtimes/ruby/ruby-names.h \
	common/runtimes/ruby/ruby-objects.cpp common/runtimes/ruby/ruby-objects.h \
	common/runtimes/ruby/ruby-reader.cpp common/runtimes/ruby/ruby-reader.h \
	common/runtimes/ruby/ruby-threads.cpp common/runtimes/ruby/ruby-threads.h \
	common/runtimes/ruby/ruby.cpp \
	common/runtimes/ruby/native-frames.cpp common/runtimes/ruby/native-frames.h

TESTS += tests/common/runtimes/ruby-test.py
