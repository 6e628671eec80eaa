// SPDX-License-Identifier: MIT
// What the names of the kernel's and the C library's functions tell of a wait. The kernel's are
// those of x86-64, arm64 and powerpc from Linux 5.10 on. wait-rules.h has the form of the patterns.
#pragma once

#include <perfplug/plugin.h>

#include "common/runtimes/wait-rules.h"

namespace perfplug::wait_names {

// What may surround the name of a system call, and a compiler's suffix.
constexpr std::string_view prefix =
    R"(\.?_*(?:(?:GI|libc|new|x64|ia32|arm64|se|do|compat|sys|ksys)_+)*)";
constexpr std::string_view suffix = R"((?:_nocancel|_time32|_time64|64)?(?:[.@].*)?)";

struct Kind {
    perfplug_state state;
    std::string_view names;
};

// Anywhere in the kernel's frames, these outrank the innermost of `kinds`, and the first the
// others.
constexpr Kind causes[] = {
    {PERFPLUG_ON_PAGE_FAULT, "handle_mm_fault|user_addr_fault|(asm_)?exc_page_fault|page_fault"},
    {PERFPLUG_ON_POLL, "io_cqring_wait.*"},
    {PERFPLUG_ON_DISK, R"(io_schedule.*|(folio_wait|wait_on_page)_(bit|writeback).*|bit_wait_io|)"
                       R"(wait_for_completion_io.*|submit_bio_wait|balance_dirty_pages.*|)"
                       R"(jbd2_log_wait_commit|vfs_fsync.*|f(data)?sync|sync(fs|_file_range)?)"},
};

constexpr Kind kinds[] = {
    {PERFPLUG_ON_LOCK,
     R"(futex.*|lll_lock_wait.*|(rt_)?mutex_lock.*|rwsem_down_.*|sem(timed)?op|flock|)"
     R"((fcntl_setlk|locks_lock_inode_wait).*|sem_(timed|clock)?wait.*|)"
     R"(pthread_(mutex|cond|rwlock|barrier)_\w*(lock|wait))"},
    {PERFPLUG_ON_POLL, R"(ep_poll|epoll_p?wait2?|p?poll|p?select6?|core_sys_select|io_p?getevents|)"
                       R"(io_uring_enter|(inet_csk_|unix_)?accept4?)"},
    {PERFPLUG_ON_READ,
     R"(p?readv?2?|(vfs|pipe|n_tty)_read|recv(from|m?msg)?|sock_recvmsg|msgrcv|mq_timedreceive)"},
    {PERFPLUG_ON_WRITE,
     R"(p?writev?2?|(vfs|pipe|n_tty)_write|send(to|m?msg|file)?|sock_sendmsg|msgsnd|connect)"},
    {PERFPLUG_ON_TIMER,
     R"((clock_|hrtimer_)?nanosleep|u?sleep|pause|(rt_)?sig(suspend|timedwait|wait))"},
    {PERFPLUG_ON_CHILD, R"(wait(4|id|pid)?|kernel_wait4|wait_for_vfork_done|vfork)"},
    {PERFPLUG_ON_DISK, R"(f(data)?sync|msync)"},
};

constexpr std::string_view scheduler =
    R"((preempt_)?schedule(_common|_irq|_notrace|_thunk)?|cond_resched|context_switch|)"
    R"(finish_task_switch|switch_to(_asm)?|try_to_wake_up|ttwu_\w+|)"
    R"((perf_trace|trace_event_raw_event|traceiter|bpf_trace|trace)_sched_\w+|bpf_(prog|trace_run|get_stack)\w*|)"
    R"(perf_(tp_event|trace_run_bpf_submit|swevent_\w+|event_task_sched_out))";

// They pass a wake-up on, and don't tell its cause.
constexpr std::string_view wakeups =
    R"(\w*wake_up\w*|\w*wake\w*_function|ep_poll_callback|pollwake|complete|\w*send_sig\w*)";

// Where a hardware interrupt begins. A soft one that a task runs for itself, as when it sends to
// a local socket, has none of these, and is that task's doing.
constexpr std::string_view interrupt_entries =
    R"((asm_|fred_)?(sysvec_\w+|common_interrupt)|irq_exit(_rcu)?|asm_call_(irq|sysvec)_on_stack|)"
    R"(el[01](h_64|t_64|t_32)?_(irq|fiq|interrupt)\w*|interrupt_handler|gic_handle_irq|)"
    R"(timer_interrupt|IRQ|irq|doorbell_exception|replay_soft_interrupts|)"
    R"((decrementer|hardware_interrupt|h_virt_irq|h_doorbell|doorbell_super)_common\w*)";
// On its way out of an interrupt, a task does work of its own.
constexpr std::string_view interrupt_exits =
    R"(\w*exit_to_user_mode\w*|notify_resume|interrupt_exit_user_prepare\w*|get_signal|task_work_run)";

constexpr IdleRule native_idle[] = {
    {"_*(libc_)?accept4?"},
    // PostgreSQL: a session between commands, and the loops of its other processes.
    {"pq_getbyte", "PostgresMain"},
    {"WaitLatch|WaitLatchOrSocket|WaitEventSetWait|_*select",
     "(Checkpointer|WalWriter|BackgroundWriter|ApplyLauncher|AutoVacLauncher|Postmaster|SysLogger|"
     "PgArchiver|WalSummarizer|IoWorker)Main|"
     "ServerLoop|StartAutoVacLauncher|SysLogger_Start|pgarch_MainLoop"},
};

constexpr WaitRules native = {
    .wrappers =
        R"(.*@(.*/)?(lib(c|pthread|rt|stdc\+\+|c\+\+|gcc_s)[.-]|ld-|\[vdso\])[^/]*|)"
        R"((\S+ )?<?std::.*|__gthread_\w+|_*(libc|lll|futex|pthread|syscall|GI|IO)_\w+|syscall|)"
        R"(_start|start_thread|_*clone3?|)"
        // PostgreSQL's
        R"(WaitEventSetWait(Block)?|WaitLatch(OrSocket)?|PGSemaphoreLock|pg_usleep|)"
        R"(secure_read|pq_(recvbuf|getbyte)|SocketBackend|ReadCommand)",
    .joins = R"(_*pthread_(clock|timed)?join\w*|std::thread::join.*)",
    .idle = native_idle,
};

} // namespace perfplug::wait_names
