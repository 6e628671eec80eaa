// SPDX-License-Identifier: MIT
#include "common/bpf-utils/btf.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

namespace perfplug::bpf {

Btf::Btf(btf* owned) : btf_(owned, btf__free) {}

Btf Btf::parse(Bytes raw) {
    if (raw.empty()) return {};
    // libbpf would print its own complaints.
    const libbpf_print_fn_t printer = libbpf_set_print(nullptr);
    btf* parsed = btf__new(raw.data(), raw.size());
    libbpf_set_print(printer);
    return Btf(parsed);
}

Btf Btf::from_kernel(uint32_t id) {
    return Btf(btf__load_from_kernel_by_id(id));
}

const char* Btf::text_at(uint32_t offset) const {
    const char* text = btf_ ? btf__name_by_offset(btf_.get(), offset) : nullptr;
    return text ? text : "";
}

const char* Btf::function_name(uint32_t type_id) const {
    const btf_type* type = btf_ ? btf__type_by_id(btf_.get(), type_id) : nullptr;
    return type && btf_is_func(type) ? text_at(type->name_off) : "";
}

} // namespace perfplug::bpf
