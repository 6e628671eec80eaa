// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/settings.h"

#include <numeric>

#include "common/machine/arch.h"
#include "common/perf-data/format.h"
#include "common/perf-data/wall-time.h"
#include "common/symbols/running-kernel.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/remedies.h"

namespace perfplug::record {
namespace {

// Without a dump, only the link register can tell more than the chain does.
uint64_t registers_to_sample(const Arch* arch, bool has_dump) {
    constexpr unsigned dwarf_numbers = 128;
    if (!arch) return 0;
    const Registers& registers = arch->abi.registers;
    if (!has_dump)
        return registers.perf_adds_link ? uint64_t{1} << registers.sampled(registers.return_address)
                                        : 0;
    uint64_t mask = uint64_t{1} << registers.sampled_pc;
    for (unsigned number = 0; number < dwarf_numbers; ++number)
        if (const int bit = registers.sampled(number); bit >= 0) mask |= uint64_t{1} << bit;
    return mask;
}

bool means_no_such_counter(int error) {
    return error == ENOENT || error == ENODEV || error == ENXIO || error == EOPNOTSUPP;
}

bool means_no_permission(int error) {
    return error == EACCES || error == EPERM;
}

} // namespace

SamplerSettings::SamplerSettings(const SamplerPlan& plan)
    : plan_(plan), events_(plan.events), wishes_(plan.wishes) {
    const Arch* arch = arch_for(running_machine());
    if (!arch) wishes_.dump_size = 0; // we couldn't unwind it
    if (wishes_.rate) wishes_.rate = std::min(*wishes_.rate, limits_.highest_rate);
    registers_ = registers_to_sample(arch, wishes_.dump_size != 0U || plan.follows_waits);
}

Sampling SamplerSettings::sampling() const {
    return choose_sampling(limits_, wishes_);
}

// A buffer takes a sample only if it has room for the whole dump.
uint32_t SamplerSettings::sample_pages() const {
    if (!plan_.buffer_pages) return sampling().buffer_pages;
    return std::max(*plan_.buffer_pages,
                    std::bit_ceil(2 * sampling().dump_size / limits_.page_size));
}

uint32_t SamplerSettings::pages_for(Channel channel) const {
    if (channel == Channel::samples) return sample_pages();
    const uint32_t side_band = side_band_pages_beside(sample_pages(), limits_);
    if (channel == Channel::side_band) return side_band;
    if (plan_.follows_waits) return wait_pages_beside(sample_pages(), side_band, limits_);
    return time_interval() ? switch_pages_beside(side_band) : 0;
}

bool SamplerSettings::excludes_kernel(const GenericEvent& event) const {
    return event.is_user_only || (is_user_only_ && !event.is_kernel_only);
}

bool SamplerSettings::sees_kernel() const {
    return !std::ranges::all_of(events_, [&](const auto& event) { return excludes_kernel(event); });
}

size_t SamplerSettings::stack_pointer_index() const {
    const Arch* arch = arch_for(running_machine());
    const int bit = arch ? arch->abi.registers.sampled(arch->abi.registers.stack_pointer) : 0;
    return std::popcount(registers_ & ((uint64_t{1} << bit) - 1));
}

uint32_t SamplerSettings::size_to_copy_beyond() const {
    constexpr uint32_t other_words = 96, longest_likely_chain = 4096;
    if (wishes_.dump_size.value_or(full_dump) < full_dump) return 0;
    const uint32_t chain =
        std::min<uint32_t>(events().front().attr.sample_max_stack, longest_likely_chain);
    return std::min<uint32_t>(sampling().dump_size, full_dump - (chain + other_words) * word_size);
}

// Whole CPUs are sampled without a break, and so miss no task for being short.
std::optional<uint64_t> SamplerSettings::time_interval() const {
    constexpr uint64_t second = 1'000'000'000, shortest_timer = 10'000;
    if (plan_.is_cpu_wide() || plan_.is_wall || time_event() >= events_.size()) return std::nullopt;
    const GenericEvent& event = events_[time_event()];
    if (event.is_user_only || event.is_kernel_only) return std::nullopt;
    if (plan_.period)
        return event.is_clock() && *plan_.period >= shortest_timer ? plan_.period : std::nullopt;
    if (!event.is_clock() && !event.is_cycles()) return std::nullopt;
    return second / sampling().rate;
}

perf_event_attr SamplerSettings::common_attr() const {
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER7;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (plan_.is_cpu_wide()) attr.sample_type |= PERF_SAMPLE_CPU;
    attr.sample_id_all = attr.disabled = attr.exclude_kernel = attr.exclude_hv = true;
    attr.inherit = plan_.inherits && !plan_.is_cpu_wide();
    attr.enable_on_exec = plan_.command.has_value();
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (kernel_has(Since::lost_counts_6_0)) attr.read_format |= PERF_FORMAT_LOST;
    attr.use_clockid = true;
    attr.clockid = plan_.clock;
    return attr;
}

perf_event_attr SamplerSettings::buffer_attr(uint32_t pages) const {
    perf_event_attr attr = common_attr();
    attr.inherit = attr.enable_on_exec = false;
    attr.watermark = true;
    attr.wakeup_watermark = std::min<uint64_t>(uint64_t{pages} * limits_.page_size / 4, INT32_MAX);
    return attr;
}

perf_event_attr SamplerSettings::side_band_attr() const {
    perf_event_attr attr = common_attr();
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
    attr.build_id = kernel_has(Since::build_ids_5_12);
    attr.ksymbol = attr.bpf_event = kernel_has(Since::bpf_symbols_5_1) && sees_kernel();
    return attr;
}

// A task also comes in by an exec, and leaves by its exit.
perf_event_attr SamplerSettings::switches_attr() const {
    perf_event_attr attr = common_attr();
    attr.context_switch = attr.comm = attr.comm_exec = attr.task = true;
    return attr;
}

perf_event_attr SamplerSettings::event_attr(size_t index, uint32_t cpu) const {
    const GenericEvent& event = events_[index];
    const Sampling chosen = sampling();
    perf_event_attr attr = common_attr();
    attr.type = event.type;
    attr.config = event.config;
    if (const auto pmu = pmu_types_.find(cpu);
        pmu != pmu_types_.end() && event.type == PERF_TYPE_HARDWARE)
        attr.config |= uint64_t{pmu->second} << PERF_PMU_TYPE_SHIFT;
    attr.precise_ip = event.type == PERF_TYPE_HARDWARE ? event.precision : 0;
    attr.exclude_user = event.is_kernel_only;
    attr.exclude_kernel = attr.exclude_callchain_kernel = excludes_kernel(event);
    attr.exclude_hv = attr.exclude_kernel || attr.exclude_user;
    attr.exclude_guest = attr.precise_ip > 0; // AMD's precise events demand it

    const bool is_switch = plan_.follows_waits && index == 0;
    attr.freq = !is_switch && !plan_.period;
    attr.sample_period = is_switch ? 1 : plan_.period.value_or(chosen.rate);
    attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
    // A software event that is asked for its period takes a sample at every hit.
    if (attr.freq || is_switch) attr.sample_type |= PERF_SAMPLE_PERIOD;
    if (registers_) attr.sample_type |= PERF_SAMPLE_REGS_USER;
    // A stack that is read from outside has no chain, so even -g needs a place for its dump.
    if (chosen.dump_size || plan_.follows_waits) attr.sample_type |= PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = registers_;
    attr.sample_stack_user = chosen.dump_size;
    attr.sample_max_stack = plan_.max_stack;
    return attr;
}

perf_event_attr SamplerSettings::trigger_attr() const {
    perf_event_attr attr = common_attr();
    attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    attr.sample_period = 1;
    attr.exclude_kernel = false;
    return attr;
}

// Nothing of a stranger's own code or data is copied.
perf_event_attr SamplerSettings::output_attr(wait_output kind) const {
    perf_event_attr attr = event_attr(0, 0);
    attr.config = PERF_COUNT_SW_BPF_OUTPUT;
    attr.disabled = attr.inherit = attr.enable_on_exec = false;
    attr.sample_type |= PERF_SAMPLE_RAW;
    if (kind != OUTPUT_STRANGER) return attr;
    attr.sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    attr.exclude_callchain_user = true;
    return attr;
}

// All kinds of core make one event, so that they make one profile. The first event speaks for the
// side band too.
std::deque<Event> SamplerSettings::events() const {
    constexpr uint32_t any_cpu = UINT32_MAX;
    std::deque<Event> events(plan_.is_wall ? 1 : events_.size());
    for (uint32_t index = 0; index < events.size(); ++index) {
        Event& event = events[index];
        event.index = index;
        event.ids = {index + 1};
        event.name = events_[index].name;
        event.attr = event_attr(index + plan_.is_wall, any_cpu);
        event.attr.read_format = PERF_FORMAT_ID;
        if (!event.attr.sample_max_stack)
            event.attr.sample_max_stack = kernel_setting("perf_event_max_stack").value_or(0);
        if (plan_.follows_waits && index == 0) {
            event.ids.resize(state_count);
            std::iota(event.ids.begin(), event.ids.end(), first_state_id);
        } else if (event.attr.exclude_kernel && !events_[index].is_user_only) {
            event.name += event.name.find(':') == std::string::npos ? ":u" : "u";
        }
    }
    if (has_wait_tracer_) {
        Event wakeup = events.front();
        wakeup.index = events.size();
        wakeup.ids = {wakeup.index + 1};
        wakeup.name = wakeup_event_name;
        wakeup.attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
        wakeup.attr.sample_type |= PERF_SAMPLE_ADDR;
        events.push_back(std::move(wakeup));
    }
    perf_event_attr& first = events.front().attr;
    first.mmap = first.mmap2 = first.comm = first.comm_exec = first.task = true;
    first.build_id = side_band_attr().build_id;
    return events;
}

WordList SamplerSettings::words() const {
    const Sampling chosen = sampling();
    WordList words = {"perfplug", "record"};
    if (plan_.follows_waits) words.emplace_back(plan_.is_wall ? "--wall" : "--off-cpu");
    for (const GenericEvent& event :
         std::span(events_).subspan(plan_.follows_waits + plan_.is_wall))
        words.insert(words.end(), {"-e", event.name});
    if (plan_.period || chosen.rate)
        words.insert(words.end(), {plan_.period ? "-c" : "-F",
                                   std::to_string(plan_.period.value_or(chosen.rate))});
    words.insert(words.end(), {"--call-graph",
                               chosen.dump_size ? fmt::format("dwarf,{}", chosen.dump_size) : "fp",
                               "-m", std::to_string(sample_pages())});
    return words;
}

bool SamplerSettings::concede_event(const Refusal& refusal) {
    GenericEvent& event = events_[refusal.event];
    const bool is_hardware = event.type == PERF_TYPE_HARDWARE;
    const bool needs_kernel = event.is_kernel_only && !(plan_.follows_waits && refusal.event == 0);
    if (means_no_permission(refusal.error) && !needs_kernel && !is_user_only_) {
        is_user_only_ = true;
        event.is_kernel_only = false;
    } else if (is_hardware && !pmu_types_.empty()) {
        pmu_types_.clear(); // kernels that can't be told the kind of core pick it by the CPU
    } else if (is_hardware && event.config == PERF_COUNT_HW_CPU_CYCLES &&
               (means_no_such_counter(refusal.error) || plan_.has_default_event)) {
        event = event.as("cpu-clock");
        has_replaced_cycles_ = true;
    } else {
        return false;
    }
    return true;
}

// The side band's event is tried first, and asks for all that an old kernel lacks.
bool SamplerSettings::concede(const Refusal& refusal) {
    if (refusal.what == Refusal::Of::buffer) return shrink_buffers(limits_, wishes_);
    if (refusal.what == Refusal::Of::event) return !refusal.tid && concede_event(refusal);
    if (refusal.error != EINVAL || newest_feature_ == Since::ever) return false;
    newest_feature_ = Since(int(newest_feature_) - 1);
    return true;
}

std::string SamplerSettings::explain(const Refusal& refusal) const {
    if (refusal.what == Refusal::Of::buffer)
        return fmt::format(
            "the kernel refuses buffers of {} KiB a CPU ({}); give a smaller -m{}",
            uint64_t{sample_pages()} * limits_.page_size >> 10, std::strerror(refusal.error),
            refusal.error == EPERM
                ? fmt::format(", end your other recordings, or {}", locked_memory_remedy)
                : "");
    const GenericEvent& event = events_[refusal.event];
    if (means_no_permission(refusal.error))
        return explain_lack_of_permission(plan_.is_cpu_wide()    ? Privilege::whole_cpus
                                          : event.is_kernel_only ? Privilege::kernel
                                                                 : Privilege::own_tasks,
                                          refusal.tid);
    if (refusal.error == ENOENT && !plan_.cgroup.empty() && event.type == PERF_TYPE_SOFTWARE)
        return fmt::format(
            "{} lacks the perf_event controller; it takes CONFIG_CGROUP_PERF, and any "
            "controller in its parent's cgroup.subtree_control",
            plan_.cgroup);
    return explain_refusal(refusal.error, event.name);
}

void SamplerSettings::tell_concessions(const Host& host) const {
    if (has_replaced_cycles_ && !plan_.has_default_event)
        host.say(PERFPLUG_NOTE, "this machine can't sample cycles, so cpu-clock stands in");
    if (wishes_.rate != plan_.wishes.rate)
        host.say(PERFPLUG_NOTE, "sampling at {} Hz, which is kernel.perf_event_max_sample_rate",
                 sampling().rate);
    tell_if_cramped(host, limits_, sampling());
    if (is_user_only_) host.say(PERFPLUG_NOTE, "{}", kernel_is_left_out);
}

} // namespace perfplug::record
