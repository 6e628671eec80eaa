/* SPDX-License-Identifier: MIT */
/* Spends its time in signal handlers, for each of which the kernel makes another kind of frame. */
#include <signal.h>
#include <unistd.h>

static volatile unsigned sum;

__attribute__((noipa)) static unsigned spin(unsigned x) {
    for (int i = 0; i < 200000; i++) x = x * x + 1;
    return x;
}

static void without_siginfo(int signal) {
    sum = spin(signal);
}

static void with_siginfo(int signal, siginfo_t* info, void* context) {
    sum = spin(signal + info->si_code + !context);
}

__attribute__((noipa)) static int send(int signal) {
    return kill(getpid(), signal) + 1;
}

int main(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = without_siginfo}, 0);
    sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = with_siginfo, .sa_flags = SA_SIGINFO},
              0);
    for (int i = 0; i < 400; i++) sum = send(SIGUSR1) + send(SIGUSR2);
    return 0;
}
