// SPDX-License-Identifier: MIT
#include "common/symbols/deep-stack.h"

#include <pthread.h>

#include <future>

namespace perfplug {

// std::thread has no say in its stack.
void run_on_deep_stack(size_t size, const std::function<void()>& action) {
    using Task = std::packaged_task<void()>;
    Task task(action);
    const auto start = [](void* started) -> void* {
        (*static_cast<Task*>(started))();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    const bool has_started = pthread_attr_setstacksize(&attributes, size) == 0 &&
                             pthread_create(&thread, &attributes, start, &task) == 0;
    pthread_attr_destroy(&attributes);
    if (!has_started) return;
    pthread_join(thread, nullptr);
    task.get_future().get();
}

} // namespace perfplug
