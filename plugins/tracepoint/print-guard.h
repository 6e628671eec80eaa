// SPDX-License-Identifier: MIT
// An event's `print fmt` is a little C program, which libtraceevent runs unchecked: it divides by,
// indexes with and loops up to whatever the payload says. A guard finds those operands once, and
// tests them for each sample.
#pragma once

#include <event-parse.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace perfplug::tracepoint {

class PrintGuard {
public:
    using Evaluate = std::function<uint64_t(tep_print_arg&)>;

    explicit PrintGuard(tep_event& event);

    // Whether the sample that `evaluate` reads can be printed by the event's own format.
    bool allows(const Evaluate& evaluate) const;

private:
    enum class Use { divisor, count };
    struct Branch {
        tep_print_arg* condition;
        bool is_taken;
    };
    struct Operand {
        tep_print_arg* value;
        Use use;
        std::vector<Branch> path; // the ?: operators above it
    };

    static bool suits(uint64_t value, Use use);

    // These return false if no sample could be printed safely.
    bool scan_format(std::string_view format, tep_print_arg* argument);
    bool scan(tep_print_arg* node);
    bool scan_node(const tep_print_arg& node);
    bool scan_operator(const tep_print_arg_op& node);
    bool scan_branch(tep_print_arg* node, Branch branch);
    bool scan_operand(tep_print_arg* node, Use use);
    static bool is_array(const tep_print_arg* node);
    bool is_dynamic(const char* field_name) const;

    tep_event* event_;
    std::vector<Operand> operands_; // inner ones first, so that each is safe to evaluate in turn
    std::vector<Branch> path_;
    size_t depth_ = 0;
    bool is_sound_ = false;
};

} // namespace perfplug::tracepoint
