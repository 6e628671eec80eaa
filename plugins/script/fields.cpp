// SPDX-License-Identifier: MIT
#include "plugins/script/fields.h"

#include <linux/perf_event.h>

#include "common/base/text.h"

namespace perfplug {
namespace {

struct FieldInfo {
    std::string_view name;
    Field field;
    uint64_t sample_bits = 0;     // it needs one of these in sample_type
    std::string_view remedy = {}; // the option of `perf record` that sets one
};

constexpr FieldInfo known_fields[] = {
    {"comm", FIELD_COMM},
    {"pid", FIELD_PID, PERF_SAMPLE_TID},
    {"tid", FIELD_TID, PERF_SAMPLE_TID},
    {"cpu", FIELD_CPU, PERF_SAMPLE_CPU, "--sample-cpu"},
    {"misc", FIELD_MISC},
    {"time", FIELD_TIME, PERF_SAMPLE_TIME, "-T"},
    {"period", FIELD_PERIOD},
    {"event", FIELD_EVENT},
    {"trace", FIELD_TRACE},
    {"addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "-d"},
    {"data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "-d"},
    {"weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    {"ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    {"ip", FIELD_IP, PERF_SAMPLE_IP},
    {"sym", FIELD_SYM},
    {"symoff", FIELD_SYMOFF},
    {"dso", FIELD_DSO},
    {"srcline", FIELD_SRCLINE},
    {"uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER, "--user-regs"},
    {"brstack", FIELD_BRSTACK},
    {"brstacksym", FIELD_BRSTACKSYM},
    {"bpf-output", FIELD_BPF_OUTPUT},
};

// By PERF_TYPE_*. Cache events have no prefix.
constexpr std::string_view type_prefixes[] = {"hw", "sw", "trace", "", "raw", "break"};

constexpr Fields who_and_when = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;
constexpr Fields where = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;

Fields default_fields(size_t type) {
    constexpr Fields usual = who_and_when | FIELD_PERIOD | where;
    switch (type) {
    case PERF_TYPE_TRACEPOINT: return who_and_when | FIELD_TRACE;
    case PERF_TYPE_SOFTWARE: return usual | FIELD_BPF_OUTPUT;
    case PERF_TYPE_RAW: return usual | FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT;
    default: return usual;
    }
}

bool is_valid_for(size_t type, Field field) {
    if (type == PERF_TYPE_TRACEPOINT) return true;
    return field != FIELD_TRACE && (field != FIELD_BPF_OUTPUT || type == PERF_TYPE_SOFTWARE);
}

Field field_named(std::string_view name) {
    std::string names;
    for (const FieldInfo& info : known_fields) {
        if (info.name == name) return info.field;
        names.append(names.empty() ? "" : ", ").append(info.name);
    }
    fail_usage("-F: there is no field '{}'; the fields are {}", name, names);
}

bool has_sign(std::string_view word) {
    return word.starts_with('+') || word.starts_with('-');
}

bool is_lacking(const FieldInfo& info, const perfplug_event& event) {
    return info.sample_bits && !(event.sample_type & info.sample_bits);
}

} // namespace

FieldChoice::FieldChoice() {
    for (size_t type = 0; type < by_type_.size(); ++type)
        by_type_[type].fields = default_fields(type);
}

void FieldChoice::apply(std::string_view argument) {
    const size_t colon = argument.find(':');
    if (colon == argument.npos) {
        if (split(argument, ',').empty()) fail_usage("-F needs at least one field");
        for (size_t type = 0; type < by_type_.size(); ++type) apply_to_type(type, argument, false);
        return;
    }
    const std::string_view prefix = argument.substr(0, colon);
    const auto* type = std::ranges::find(type_prefixes, prefix);
    if (prefix.empty() || type == std::end(type_prefixes))
        fail_usage("-F: there is no event type '{}'; the types are hw, sw, trace, raw, break",
                   prefix);
    apply_to_type(type - type_prefixes, argument.substr(colon + 1), true);
}

void FieldChoice::apply_to_type(size_t type, std::string_view list, bool names_type) {
    Choice& choice = by_type_[type];
    const std::vector<std::string_view> words = split(list, ',');
    if (std::ranges::none_of(words, has_sign))
        choice = {};
    else if (!std::ranges::all_of(words, has_sign))
        fail_usage("-F {}: give every field a + or -, or none", list);
    choice.is_default = false;
    for (const std::string_view word : words) {
        const Field field = field_named(word.substr(has_sign(word)));
        if (!is_valid_for(type, field)) {
            if (names_type)
                fail_usage("-F: {} events have no field '{}'", type_prefixes[type], word);
        } else if (word.starts_with('-')) {
            choice.fields &= ~field;
            if (!names_type) choice.declined |= field;
        } else {
            choice.fields |= field;
            choice.declined &= ~field;
            if (!names_type) choice.demanded |= field;
        }
    }
}

const FieldChoice::Choice& FieldChoice::choice_for(const perfplug_event& event) const {
    return by_type_[std::min<size_t>(event.type, other_types)];
}

void FieldChoice::check(const perfplug_event& event) const {
    const Choice& choice = choice_for(event);
    const Fields demanded = choice.demanded & choice.fields;
    for (const FieldInfo& info : known_fields)
        if (demanded & info.field && is_lacking(info, event))
            fail("the samples of {} have no field '{}'; leave it out of -F{}{}", event.name,
                 info.name, info.remedy.empty() ? "" : ", or record with ", info.remedy);
    if (demanded & FIELD_SYMOFF && !(choice.fields & FIELD_SYM))
        fail_usage("-F: the field symoff needs sym too");
    if (demanded & FIELD_SRCLINE && !(choice.fields & FIELD_IP) &&
        event.type != PERF_TYPE_TRACEPOINT)
        fail_usage("-F: the field srcline needs ip too");
}

Fields FieldChoice::fields_of(const perfplug_event& event, bool shows_chains, bool is_pipe) const {
    const Choice& choice = choice_for(event);
    Fields fields = choice.fields;
    if (!fields) return 0;
    // perf adds a chain's fields by one rule for files and by another for pipes.
    if (shows_chains && is_pipe &&
        event.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK))
        fields |= (FIELD_IP | FIELD_SYM) & ~choice.declined;
    else if (shows_chains && choice.is_default && event.sample_type & PERF_SAMPLE_CALLCHAIN)
        fields |= where;
    for (const FieldInfo& info : known_fields)
        if (is_lacking(info, event)) fields &= ~info.field;
    return fields;
}

} // namespace perfplug
