// SPDX-License-Identifier: MIT
// The functions of host.h.
#include "host/base/sized-struct.h"
#include "host/session/session.h"

struct perfplug_session : perfplug::Session {};

namespace {

template <class Struct>
Struct whole(const Struct* given) {
    if (!given) return {};
    if (given->size == 0) perfplug::fail("a struct was given to libperfplug without its size");
    const std::optional<Struct> copy = perfplug::in_our_size(*given);
    if (!copy) perfplug::fail("this program needs a newer libperfplug");
    return *copy;
}

template <class T>
T* required(T* argument, const char* name) {
    if (!argument) perfplug::fail("libperfplug was given NULL as {}", name);
    return argument;
}

} // namespace

perfplug_session* perfplug_open(const perfplug_setup* setup, int count, const char* const* words) {
    auto* session = new (std::nothrow) perfplug_session;
    if (session)
        session->guarded(
            [&] { session->open(whole(setup), std::vector<std::string>(words, words + count)); });
    return session;
}

int perfplug_task(const perfplug_session* session) {
    return session->task();
}

int perfplug_begin(perfplug_session* session, const perfplug_source* source) {
    return session->guarded([&] { session->begin_feed(whole(source)); });
}

int perfplug_feed_event(perfplug_session* session, const char* name, const perf_event_attr* attr,
                        uint32_t* event) {
    return session->guarded([&] {
        *required(event, "the place for an event's number") = session->feed().add_event(
            required(name, "an event's name"), *required(attr, "an event's attr"));
    });
}

int perfplug_feed_map(perfplug_session* session, const perfplug_fed_map* map) {
    return session->guarded([&] { session->feed().add_map(whole(map)); });
}

int perfplug_feed_comm(perfplug_session* session, int32_t pid, int32_t tid, const char* comm,
                       int is_exec) {
    return session->guarded([&] {
        session->feed().threads().on_comm(
            {pid, tid, required(comm, "a thread's name"), is_exec != 0});
    });
}

int perfplug_feed_fork(perfplug_session* session, int32_t pid, int32_t tid, int32_t parent_pid,
                       int32_t parent_tid) {
    return session->guarded([&] {
        session->feed().threads().on_fork({pid, parent_pid, tid, parent_tid}, 0);
    });
}

int perfplug_feed_exit(perfplug_session* session, int32_t pid, int32_t tid) {
    return session->guarded([&] { session->feed().threads().on_exit({.pid = pid, .tid = tid}); });
}

int perfplug_feed_sample(perfplug_session* session, const perfplug_fed_sample* sample,
                         const perfplug_stack** stack) {
    const perfplug_stack* kept = nullptr;
    const int status =
        session->guarded([&] { kept = session->feed().add_sample(whole(sample), stack); });
    if (stack) *stack = kept;
    return status == PERFPLUG_OK && !kept ? PERFPLUG_SKIP : status;
}

const perfplug_host* perfplug_services(perfplug_session* session) {
    return &session->services();
}

int perfplug_finish(perfplug_session* session) {
    session->guarded([&] { session->finish(); });
    session->close_plugins();
    session->output().discard();
    return session->exit_status();
}

void perfplug_close(perfplug_session* session) {
    delete session;
}

int perfplug_is_reading_pipe(const perfplug_session* session) {
    return session->is_reading_pipe();
}

void perfplug_stop_reading(perfplug_session* session) {
    session->stop_reading();
}

void perfplug_discard_output(perfplug_session* session) {
    session->output().discard();
}
