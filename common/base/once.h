// SPDX-License-Identifier: MIT
// Values that are worked out when first asked for, by any thread, and never change after that.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "common/base/hash-map.h"

namespace perfplug {

// For what takes long: other threads wait for the first. If `make` throws, the next one tries
// again.
template <class T>
class Once {
public:
    template <class Make>
    const T& get(Make make) const {
        if (!is_made_.load(std::memory_order_acquire)) {
            const std::lock_guard lock(mutex_);
            if (!value_) value_.emplace(make());
            is_made_.store(true, std::memory_order_release);
        }
        return *value_; // NOLINT(bugprone-unchecked-optional-access)
    }

private:
    mutable std::atomic<bool> is_made_ = false;
    mutable std::mutex mutex_;
    mutable std::optional<T> value_;
};

// For small things, of which there are many. Threads that race each make one, and the first stays.
template <class T>
class Memo {
public:
    Memo() = default;
    Memo(const Memo&) = delete;
    ~Memo() { delete value_.load(); }

    template <class Make>
    const T& get(Make make) const {
        const T* known = value_.load(std::memory_order_acquire);
        if (known) return *known;
        std::unique_ptr<const T> made(new T(make()));
        return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
    }

private:
    mutable std::atomic<const T*> value_ = nullptr;
};

// Likewise for a yes or no.
class MemoFlag {
public:
    template <class Decide>
    bool get(Decide decide) const {
        int8_t answer = answer_.load(std::memory_order_relaxed);
        if (answer < 0) answer_.store(answer = decide(), std::memory_order_relaxed);
        return answer;
    }

private:
    mutable std::atomic<int8_t> answer_ = -1;
};

// Likewise for each key.
template <class Key, class T>
class MemoMap {
public:
    // Null unless it has been made.
    const T* find(const Key& key) const {
        const std::lock_guard lock(mutex_);
        const auto known = values_.find(key);
        return known == values_.end() ? nullptr : known->second.get();
    }

    template <class Make>
    const T& get(const Key& key, Make make) const {
        if (const T* known = find(key)) return *known;
        std::unique_ptr<const T> made(new T(make()));
        const std::lock_guard lock(mutex_);
        return *values_.try_emplace(key, std::move(made)).first->second;
    }

private:
    mutable std::mutex mutex_;
    mutable HashMap<Key, std::unique_ptr<const T>> values_;
};

} // namespace perfplug
