// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>
#include <sys/syscall.h>

namespace perfplug::record {

// What a thread of this machine waits for in that call. Not every architecture has every call.
constexpr perfplug_state wait_of_system_call(long number) {
    switch (number) {
    case SYS_futex:
    case SYS_flock:
    case SYS_fcntl:
#ifdef SYS_semop
    case SYS_semop:
#endif
#ifdef SYS_semtimedop
    case SYS_semtimedop:
#endif
        return PERFPLUG_ON_LOCK;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept4:
#ifdef SYS_msgrcv
    case SYS_msgrcv:
#endif
#ifdef SYS_accept
    case SYS_accept:
#endif
        return PERFPLUG_ON_READ;
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
#ifdef SYS_msgsnd
    case SYS_msgsnd:
#endif
        return PERFPLUG_ON_WRITE;
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
#ifdef SYS_poll
    case SYS_poll:
#endif
#ifdef SYS_select
    case SYS_select:
#endif
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
#ifdef SYS_io_uring_enter
    case SYS_io_uring_enter:
#endif
        return PERFPLUG_ON_POLL;
    case SYS_nanosleep:
    case SYS_clock_nanosleep: return PERFPLUG_ON_TIMER;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_clone:
#ifdef SYS_vfork
    case SYS_vfork:
#endif
#ifdef SYS_clone3
    case SYS_clone3:
#endif
        return PERFPLUG_ON_CHILD;
    default: return PERFPLUG_ASLEEP;
    }
}

} // namespace perfplug::record
