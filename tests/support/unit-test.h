// SPDX-License-Identifier: MIT
// TEST(name) { ... } defines a Check test and registers it with main() in unit-test.cpp.
#pragma once

#include <check.h>

#include <string>
#include <string_view>

// Check's old name for ck_abort_msg() would hide perfplug::fail().
#undef fail

namespace perfplug::test {

bool add_test(const TTest* test);

// Skips all tests of this suite, saying so, unless a program is installed.
bool need(const char* program);

// A path below the source tree.
std::string source_path(std::string_view relative);

} // namespace perfplug::test

#define TEST(name)                                                                                 \
    static void name##_body(int);                                                                  \
    static const TTest name##_test = {#name, name##_body, __FILE__, __LINE__};                     \
    [[maybe_unused]] static const bool name##_added = perfplug::test::add_test(&name##_test);      \
    static void name##_body(int)

// For anything that converts to std::string; ck_assert_str_eq() would outlive a temporary.
#define ASSERT_TEXT(got, wanted)                                                                   \
    do {                                                                                           \
        const std::string texts[] = {std::string(got), std::string(wanted)};                       \
        ck_assert_str_eq(texts[0].c_str(), texts[1].c_str());                                      \
    } while (false)
