// SPDX-License-Identifier: MIT
// The less common parts of a sample, in perf's words.
#pragma once

#include "common/plugin/host.h"
#include "plugins/script/text-buffer.h"

namespace perfplug {

constexpr auto is_plain_ascii = [](char c) { return c >= ' ' && c <= '~'; };

// The letters of the processor's mode, such as "K     ".
void add_mode(TextBuffer& out, uint16_t misc);

// " ABI:2    AX:0x1 ..."; `machine` is ELF's EM_*.
void add_registers(TextBuffer& out, const perfplug_sample& sample, uint32_t machine);

// "/P/-/-/CYCLES/TYPE ", from the third word of a struct perf_branch_entry.
void add_branch_flags(TextBuffer& out, uint64_t word);

// "|OP LOAD|LVL L1 hit|...", from a union perf_mem_data_src.
void add_data_source(TextBuffer& out, uint64_t word);

// A hex dump of what a BPF program sent.
void add_bpf_output(TextBuffer& out, Bytes data);

} // namespace perfplug
