// SPDX-License-Identifier: MIT
// The names and source text in a program's BTF.
#pragma once

#include <memory>

#include "common/base/bytes.h"

struct btf;

namespace perfplug::bpf {

// Copies share the data. Strings last as long as any of them does.
class Btf {
public:
    Btf() = default;
    // Of either byte order. Empty if it is damaged.
    static Btf parse(Bytes raw);
    // Empty after a failure, which errno tells.
    static Btf from_kernel(uint32_t id);

    explicit operator bool() const { return btf_ != nullptr; }

    // Both give "" if there is no such thing.
    const char* text_at(uint32_t offset) const;
    const char* function_name(uint32_t type_id) const;

private:
    explicit Btf(btf* owned);

    std::shared_ptr<btf> btf_;
};

} // namespace perfplug::bpf
