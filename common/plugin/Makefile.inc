# SPDX-License-Identifier: MIT
EXTRA_DIST += common/plugin/entry.h common/plugin/first-event.h common/plugin/host.h
