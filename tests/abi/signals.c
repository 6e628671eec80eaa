/* SPDX-License-Identifier: MIT */
/* A host that lists the signals whose handlers the library has replaced. Usage: signals ELF-FILE */
#include <perfplug/host.h>
#include <signal.h>

enum { SIGNAL_COUNT = 32 };

static struct sigaction ours[SIGNAL_COUNT];
static volatile sig_atomic_t has_run;

static void on_bus_error(int number) {
    has_run = number;
}

static void list_replaced(const char* when) {
    printf("%s:", when);
    for (int number = 1; number < SIGNAL_COUNT; ++number) {
        struct sigaction now;
        sigaction(number, NULL, &now);
        if (now.sa_handler != ours[number].sa_handler) printf(" %d", number);
    }
    puts("");
}

int main(int argc, char** argv) {
    signal(SIGBUS, on_bus_error);
    for (int number = 1; number < SIGNAL_COUNT; ++number) sigaction(number, NULL, &ours[number]);

    const struct perfplug_setup setup = {.size = sizeof setup};
    struct perfplug_session* session = perfplug_open(&setup, 0, NULL);
    list_replaced("open");

    const struct perfplug_host* host = perfplug_services(session);
    if (argc != 2 || !host->open_binary(host, argv[1])) return 1;
    list_replaced("mapped");
    raise(SIGBUS);
    if (has_run) puts("ours ran");

    perfplug_close(session);
    list_replaced("closed");
    return 0;
}
