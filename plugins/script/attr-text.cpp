// SPDX-License-Identifier: MIT
#include "common/base/text.h"
#include "common/perf-data/attr.h"
#include "plugins/script/header-text.h"

namespace perfplug {
namespace {

// Names of bits from the lowest up. perf lists sample_type's in an order of its own.
constexpr std::string_view sample_bits =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT";
constexpr unsigned sample_bit_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                         12, 13, 16, 18, 15, 14, 19, 20, 21, 22, 23, 24};
constexpr std::string_view read_bits = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
constexpr std::string_view branch_bits =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP "
    "CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE";
constexpr std::string_view flag_names =
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap "
    "comm freq inherit_stat enable_on_exec task watermark precise_ip mmap_data sample_id_all "
    "exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec "
    "use_clockid context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup "
    "text_poke build_id inherit_thread remove_on_exec sigtrap";

class Members {
public:
    void number(std::string_view name, std::integral auto value) {
        add(name, value, std::to_string(value));
    }
    void hex(std::string_view name, uint64_t value) {
        add(name, value, fmt::format("{:#x}", value));
    }
    void bits(std::string_view name, uint64_t value, std::string_view names,
              std::span<const unsigned> order = {}) {
        const std::vector<std::string_view> by_bit = split(names, ' ');
        std::string list;
        for (size_t i = 0; i < (order.empty() ? by_bit.size() : order.size()); ++i)
            if (const size_t bit = order.empty() ? i : order[i]; value >> bit & 1)
                list.append(list.empty() ? "" : "|").append(by_bit[bit]);
        add(name, value, list);
    }

    const std::string& text() const { return text_; }

private:
    void add(std::string_view name, bool is_set, const std::string& value) {
        if (is_set) text_ += fmt::format(", {} = {}", name, value);
    }

    std::string text_;
};

void add_flags(Members& members, const perf_event_attr& attr) {
    uint64_t bits = flag_bits(attr);
    for (const std::string_view name : split(flag_names, ' ')) {
        const unsigned width = name == "precise_ip" ? 2 : 1;
        members.number(name, bits % (1U << width));
        bits >>= width;
    }
}

} // namespace

std::string attr_text(const perf_event_attr& attr) {
    Members members;
    members.number("type", attr.type);
    members.number("size", attr.size);
    members.hex("config", attr.config);
    members.number("{ sample_period, sample_freq }", attr.sample_period);
    members.bits("sample_type", attr.sample_type, sample_bits, sample_bit_order);
    members.bits("read_format", attr.read_format, read_bits);
    add_flags(members, attr);
    members.number("{ wakeup_events, wakeup_watermark }", attr.wakeup_events);
    members.number("bp_type", attr.bp_type);
    members.hex("{ bp_addr, config1 }", attr.config1);
    members.hex("{ bp_len, config2 }", attr.config2);
    members.bits("branch_sample_type", attr.branch_sample_type, branch_bits);
    members.hex("sample_regs_user", attr.sample_regs_user);
    members.number("sample_stack_user", attr.sample_stack_user);
    members.number("clockid", attr.clockid);
    members.hex("sample_regs_intr", attr.sample_regs_intr);
    members.number("aux_watermark", attr.aux_watermark);
    members.number("sample_max_stack", attr.sample_max_stack);
    members.number("aux_sample_size", attr.aux_sample_size);
    members.number("sig_data", attr.sig_data);
    return members.text();
}

} // namespace perfplug
