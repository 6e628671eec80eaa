// SPDX-License-Identifier: MIT
// What /proc and /sys tell of the machine and of running processes.
#pragma once

#include <string_view>
#include <vector>

#include "common/base/file.h"

namespace perfplug::record {

// A setting such as perf_event_paranoid, from /proc/sys/kernel.
std::optional<int64_t> kernel_setting(std::string_view name);

// A line of /proc/PID/status without its name, or empty.
std::string status_field(int32_t pid, std::string_view name);
// Of a line such as CapEff or SigCgt.
bool status_has_bit(int32_t pid, std::string_view name, unsigned bit);

// The first number of a line such as Uid, or -1.
int32_t status_number(int32_t pid, std::string_view name);

// The letter that `ps` shows for a thread, or 0 if it is gone.
char scheduler_state(int32_t tid);
// Where the main thread's stack began, or 0.
uint64_t first_stack_pointer(int32_t pid);
// How often a thread has been put on a CPU, or 0 if the kernel doesn't say.
uint64_t times_run(int32_t tid);

// The numbers among the names in a folder, such as /proc.
std::vector<int32_t> ids_in(const std::string& folder);
// These processes and all below them, but not ourselves and what we have started.
std::vector<int32_t> with_descendants(std::vector<int32_t> family);

// Also of a thread, and of a process that waits for its parent to collect it.
bool has_exited(int32_t pid);

// Whether the process may see other files under the same paths as we do.
bool has_own_mounts(int32_t pid);

} // namespace perfplug::record
