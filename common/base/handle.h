// SPDX-License-Identifier: MIT
#pragma once

#include <memory>

namespace perfplug {

template <auto Release>
struct Releaser {
    template <class T>
    void operator()(T* pointer) const {
        Release(pointer);
    }
};

// Owns a C library's object: Handle<Elf, elf_end>.
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

} // namespace perfplug
